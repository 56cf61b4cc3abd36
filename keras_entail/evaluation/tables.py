"""Scores as tables, for the terminal and for the report."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

from tabulate import tabulate


@dataclasses.dataclass(frozen=True)
class Table:
    headers: Sequence[str]
    rows: Sequence[Sequence[object]]
    numeric: bool = True  # whether all columns but the first are aligned to the right

    def __str__(self) -> str:
        alignment = ["left", *["right" if self.numeric else "left"] * (len(self.headers) - 1)]
        return tabulate(self.rows, self.headers, colalign=alignment, disable_numparse=True)


def percent(share: float) -> str:
    return f"{100 * share:.2f}"


def scored_splits(metrics: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the scores in a run's metrics, by split."""
    return {name: scores for name, scores in metrics.items() if name.startswith(("dev", "test"))}


def interval(bounds: Sequence[float] | None, sign: str = "") -> str:
    """A run that was stored before there were intervals has none."""
    return " to ".join(f"{100 * bound:{sign}.1f}" for bound in bounds or ())


def summary_table(splits: Mapping[str, Mapping[str, Any]], title: str = "") -> Table:
    rows = [
        [
            *(name, s["rows"], percent(s["accuracy"]), interval(s.get("accuracy_interval"))),
            *(percent(s["macro_f1"]), percent(s["majority_baseline"])),
        ]
        for name, s in splits.items()
    ]
    header = [title, "rows", "accuracy %", "95% interval", "macro F1 %", "majority %"]
    for earlier in ("train", "dev"):
        counts = [scores.get("overlap", {}).get(earlier, "") for scores in splits.values()]
        if any(counts):
            header.append(f"also in {earlier}")
            rows = [[*row, count] for row, count in zip(rows, counts, strict=True)]
    return Table(header, rows)


def difference(compared: Mapping[str, Any]) -> str:
    bounds = interval(compared["difference_interval"], "+")
    return f"{100 * compared['difference']:+.2f} points (95% interval {bounds})"


def before_tables(metrics: Mapping[str, Any]) -> list[Table]:
    """Returns the accuracy before and after fine-tuning, if the run has both."""

    def accuracy(scores: Mapping[str, Any]) -> str:
        return f"{percent(scores['accuracy'])} ({interval(scores['accuracy_interval'])})"

    rows = [
        [split, each["rows"], accuracy(each["a"]), accuracy(each["b"]), difference(each)]
        for split, each in metrics.get("before", {}).items()
        if each
    ]
    header = ["", "rows", "accuracy % before", "accuracy % after", "change"]
    return [Table(header, rows)] if rows else []


def before_verdict(metrics: Mapping[str, Any]) -> str:
    """Says whether fine-tuning helped: on the test rows, or failing any on the dev rows."""
    if not (before := metrics.get("before")):
        return ""
    split = "test" if "test" in before else "dev"
    if not (compared := before[split]):
        return "The model that training started from has other labels, so it has no score here."
    scores = (
        f"on the {compared['rows']:,} {split} rows, accuracy went from "
        f"{percent(compared['a']['accuracy'])}% to {percent(compared['b']['accuracy'])}%"
    )
    if compared["difference"] <= 0:
        return f"The model got no better: {scores}."
    bias = " These rows also chose the best epoch, which flatters it." if split == "dev" else ""
    if compared["difference_interval"][0] <= 0:
        return f"The model may be no better: {scores}, which could be chance.{bias}"
    return f"The model got better: {scores}.{bias}"


def bracket_table(splits: Mapping[str, Mapping[str, Any]]) -> Table:
    keys = ("bracket_f1", "exact_match", "right_branching_f1")
    return Table(
        ["", "sentences", "bracket F1 %", "exact %", "right-branching F1 %"],
        [[name, s["sentences"], *(percent(s[key]) for key in keys)] for name, s in splits.items()],
    )


def attachment_table(splits: Mapping[str, Mapping[str, Any]]) -> Table:
    keys = ("heads", "heads_and_roles", "tags")
    return Table(
        ["", "sentences", "heads %", "heads and roles %", "tags %"],
        [[name, s["sentences"], *(percent(s[key]) for key in keys)] for name, s in splits.items()],
    )


def breakdown_tables(scores: Mapping[str, Any]) -> list[Table]:
    return [summary_table(groups, title) for title, groups in scores["breakdown"].items() if groups]


def class_table(scores: Mapping[str, Any]) -> Table:
    rows = [
        [label, row["support"], *(percent(row[key]) for key in ("precision", "recall", "f1"))]
        for label, row in scores["per_class"].items()
    ]
    return Table(["class", "rows", "precision %", "recall %", "F1 %"], rows)


def _ranking_table(scores: Mapping[str, Any]) -> Table:
    area = "none, with one class" if scores["auc"] is None else f"{scores['auc']:.3f}"
    bounds = " to ".join(f"{bound:.3f}" for bound in scores["auc_interval"] or ())
    return Table(
        ["area under the ROC curve", "95% interval", "balanced accuracy %"],
        [[area, bounds, percent(scores["balanced_accuracy"])]],
    )


def detail_tables(scores: Mapping[str, Any]) -> list[Table]:
    """Returns the scores of each class, the confusion matrix, and the scores of each group."""
    confusion = zip(scores["labels"], scores["confusion_matrix"], strict=True)
    return [
        *([_ranking_table(scores)] if "auc" in scores else []),
        class_table(scores),
        Table(["gold \\ predicted", *scores["labels"]], [[name, *row] for name, row in confusion]),
        *breakdown_tables(scores),
    ]


def probability_tables(splits: Mapping[str, Mapping[str, Any]]) -> list[Table]:
    """Returns the fit on phrase pairs, and P(h | p) on labelled ones, for the splits with each."""

    def numbers(scores: Mapping[str, Any], *keys: str) -> list[str]:
        return ["" if scores.get(key) is None else f"{scores[key]:.4f}" for key in keys]

    fits, spreads = [], []
    for split, scores in splits.items():
        name = split.replace("_", " ")
        if "kl" in scores:
            groups = {f"  {g.replace('_', ' ')}": s for g, s in scores["groups"].items()}
            for title, s in {name: scores, **groups}.items():
                cells = [*numbers(s, "kl", "r"), *numbers(s.get("p_x", {}), "kl", "r")]
                fits.append([title.replace("  ", "- "), s["rows"], *cells])
        for label, s in scores.get("by_label", {}).items():
            cells = numbers(s, "lower_quartile", "median", "upper_quartile")
            spreads.append([f"{name}: {label}", s["rows"], *cells])
    tables = [
        Table(["", "pairs", "P(x|y): KL", "r", "P(x): KL", "r"], fits),
        Table(["P(h|p)", "pairs", "lower quartile", "median", "upper quartile"], spreads),
    ]
    return [table for table in tables if table.rows]
