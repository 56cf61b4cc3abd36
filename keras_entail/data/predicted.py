"""Telling a model's answers from gold ones, in a file that `--output` wrote."""

import re
from collections.abc import Collection

PROBABILITIES = ("p_hypothesis", "p_premise", "p_joint", "p_hypothesis_given_premise")
KEPT = "input_"  # goes before the name of an input's column that the answer has too


def kept_name(name: str, taken: Collection[str]) -> str:
    """Returns what an input's column is called if the answer has its name."""
    return kept_name(KEPT + name, taken) if KEPT + name in taken else KEPT + name


def predicted_columns(header: Collection[str]) -> dict[str, str | None]:
    """Returns the columns that a model filled, each with the one that has the input's own."""
    shares = [n for n in header if n.startswith(("p_", "probabilities")) and n not in PROBABILITIES]
    answers = []
    if "label" in header and (f"{KEPT}label" in header or ("valid" in header and shares)):
        answers.append("label")
    # A second model keeps the first one's answers under the same prefix as the gold ones.
    again = f"{KEPT}valid" in header and (
        any(name.startswith((f"{KEPT}p_", f"{KEPT}probabilities")) for name in header)
        or ("probabilities" in header and len(shares) > 1)
    )
    if {"valid", *PROBABILITIES} <= {*header} and (not answers or f"{KEPT}valid" in header):
        answers += PROBABILITIES

    def kept(name: str) -> int:
        return sum(bool(re.fullmatch(f"({KEPT})+{name}", each)) for each in header)

    earlier = kept("valid") if again else 0
    return {
        name: KEPT + name if KEPT + name in header and kept(name) > earlier else None
        for name in answers
    }
