"""Plots of a run's metrics. They use no pyplot, and so no display and no global state."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator


def learning_curves(history: Sequence[Mapping[str, float]], best_epoch: int) -> Figure:
    figure = Figure(figsize=(9, 3.2), layout="constrained")
    epochs = range(1, len(history) + 1)
    keys = ("accuracy" if "accuracy" in history[0] else "kl", "loss")
    for axes, key in zip(figure.subplots(1, 2), keys, strict=True):
        axes.plot(epochs, [logs[key] for logs in history], ".-", label="train")
        axes.plot(epochs, [logs[f"val_{key}"] for logs in history], ".-", label="dev")
        axes.axvline(best_epoch, color="grey", linestyle=":", label="kept")
        axes.set(xlabel="epoch", ylabel=key)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.legend()
    return figure


def accuracy_by_size(runs: Mapping[str, Mapping[str, Mapping[str, float]]]) -> Figure:
    """Plots each run's scores by the number of operators, above the first's majority baseline."""
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    axes = figure.subplots()
    for name, sizes in runs.items():
        axes.plot(list(sizes), [100 * s["accuracy"] for s in sizes.values()], ".-", label=name)
    sizes = next(iter(runs.values()))
    baseline = [100 * scores["majority_baseline"] for scores in sizes.values()]
    axes.plot(list(sizes), baseline, ":", color="grey", label="majority")
    axes.set(xlabel="operators in the longer formula", ylabel="test accuracy %")
    axes.grid(alpha=0.3)
    axes.legend()
    return figure


def classifier_scores(scores: Mapping[str, Any]) -> Figure:
    """Plots the calibration, and the accuracy of each grouping of the pairs."""
    groupings = {title: groups for title, groups in scores["breakdown"].items() if groups}
    figure = Figure(figsize=(3.4 * (1 + len(groupings)), 3.2), layout="constrained")
    first, *others = figure.subplots(1, 1 + len(groupings), squeeze=False)[0]
    bins, error = scores["calibration"]["bins"], scores["calibration"]["error"]
    points = ([100 * each[key] for each in bins] for key in ("confidence", "accuracy"))
    first.plot([0, 100], [0, 100], ":", color="grey")
    first.scatter(*points, [8 + 300 * each["rows"] / scores["rows"] for each in bins])
    first.set(title=f"calibration error {error:.3f}", xlabel="confidence %", ylabel="accuracy %")
    for axes, (title, groups) in zip(others, groupings.items(), strict=True):
        bars = axes.barh(list(groups), [100 * group["accuracy"] for group in groups.values()])
        axes.bar_label(bars, fmt="%.0f", label_type="center", color="white", fontsize=8)
        axes.axvline(100 * scores["accuracy"], color="black", linestyle=":")
        axes.set(title=f"by {title}", xlabel="accuracy %", xlim=(0, 100))
        axes.invert_yaxis()
    return figure


def probability_histograms(groups: Mapping[str, Mapping[str, Any]], quantity: str) -> Figure:
    """Plots how the predicted probability is spread in each group of pairs."""
    figure = Figure(figsize=(9, 2.8), layout="constrained")
    row = figure.subplots(1, len(groups), squeeze=False)[0]
    for axes, (name, group) in zip(row, groups.items(), strict=True):
        shares = [100 * count / group["rows"] for count in group["histogram"]]
        axes.stairs(shares, [i / len(shares) for i in range(len(shares) + 1)], fill=True)
        axes.set(title=name.replace("_", " "), xlabel=f"predicted {quantity}", xlim=(0, 1))
        if "median" in group:
            axes.axvline(group["median"], color="black", linestyle=":", label="median")
            axes.legend()
    row[0].set(ylabel="% of pairs")
    return figure


def as_svg(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="svg", metadata={"Date": None})
    return buffer.getvalue()
