"""From the patterns of rules to matrices, so that matching does not grow with their number.

A *term* such as `"OBJ|OBL !definite"` holds of a word that has one of each group of bits, and none
of a group with `!`. A rule asks, slot by slot, for some word of which a term holds, or for none.
"""

import dataclasses
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, Self

import numpy as np

Rule = Mapping[str, Any]

# The words that a rule can ask about, seen from the one that it is tried on.
OWN_SLOTS = ("word", "head", "child", "sibling", "earlier", "above", "below", "previous", "next")
OWN_SLOTS += ("same", "anywhere")  # type: ignore[assignment]
OTHER_SLOTS = ("twin", "other", "partner")  # in the other sentence
SLOTS = (*OWN_SLOTS, *OTHER_SLOTS)


def probes_of(rule: Rule) -> Iterator[tuple[str, str, bool]]:
    """Yields each slot and term of a rule, and whether such a word must be there."""
    for key, terms in rule.items():
        if (slot := key.removeprefix("no_")) in SLOTS:
            for term in [terms] if isinstance(terms, str) else terms:
                yield slot, term, slot == key


def _groups(term: str) -> list[tuple[str, bool]]:
    return [(group.removeprefix("!"), not group.startswith("!")) for group in term.split()]


def bits_of(rule: Rule) -> set[str]:
    groups = (group for _, term, _ in probes_of(rule) for group, _ in _groups(term))
    return {bit for group in groups for bit in group.split("|")}


@dataclasses.dataclass(frozen=True)
class Program:
    """Rules as three products: from bits to groups, to terms, and through the slots to rules.

    Attributes:
        bits: The names of those that it reads.
        groups: `[bits, groups]`.
        terms: `[groups + 1, probes]`. The last row is a bias, after which 1 means that it holds.
        slots: For each slot, how many of the probes, in their order, are its own. `word` is last.
        rules: `[probes + 1, rules]`, likewise with a bias.
    """

    bits: Sequence[str]
    groups: np.ndarray
    terms: np.ndarray
    slots: Mapping[str, int]
    rules: np.ndarray

    @classmethod
    def of(cls, rules: Sequence[Rule]) -> Self:
        asked = [[((slot, term), there) for slot, term, there in probes_of(r)] for r in rules]
        probes = sorted(
            {probe for own in asked for probe, _ in own}, key=lambda p: (p[0] == "word", p)
        )
        groups = sorted({group for _, term in probes for group, _ in _groups(term)})
        bits = sorted(set().union(*map(bits_of, rules)))
        members = [[(bit, True) for bit in group.split("|")] for group in groups]
        slots = [slot for slot, _ in probes]
        return cls(
            bits,
            _conjunctions(bits, members)[:-1],
            _conjunctions(groups, [_groups(term) for _, term in probes]),
            {slot: slots.count(slot) for slot in dict.fromkeys(slots)},
            _conjunctions(probes, asked),
        )


def _conjunctions(inputs: Sequence[Any], wanted: Sequence[Sequence[Any]]) -> np.ndarray:
    rows = {name: row for row, name in enumerate(inputs)}
    matrix = np.zeros((len(inputs) + 1, len(wanted)), np.float32)
    for column, literals in enumerate(wanted):
        for name, positive in literals:
            matrix[rows[name], column] += 1 if positive else -1
        matrix[-1, column] = 1 - sum(positive for _, positive in literals)
    return matrix


def levels(
    marks: Sequence[Rule], wanted: Collection[str], given: Collection[str]
) -> list[list[Rule]]:
    """Returns the rules that make the `wanted` bits, in passes that each need only earlier ones."""
    by_name: dict[str, list[Rule]] = {}
    for rule in marks:
        by_name.setdefault(rule["name"], []).append(rule)
    depths: dict[str, int] = {}

    def depth(name: str, path: tuple[str, ...]) -> int:
        if name in given:
            return 0
        if name not in by_name or name in path:
            cause = "is made from itself" if name in path else "is not known at that stage"
            raise ValueError(f"The bit {name!r} of the prover's rules {cause}: {' < '.join(path)}")
        if name not in depths:
            needed = set().union(*map(bits_of, by_name[name]))
            depths[name] = 1 + max(depth(bit, (*path, name)) for bit in needed)
        return depths[name]

    deepest = max(depth(name, ()) for name in wanted)
    return [
        [rule for name in sorted(depths) if depths[name] == level for rule in by_name[name]]
        for level in range(1, deepest + 1)
    ]
