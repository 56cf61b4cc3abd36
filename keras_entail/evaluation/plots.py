"""Plots of a run's metrics. They use no pyplot, and so no display and no global state."""

import io
from collections.abc import Mapping, Sequence

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator


def learning_curves(history: Sequence[Mapping[str, float]], best_epoch: int) -> Figure:
    figure = Figure(figsize=(9, 3.2), layout="constrained")
    epochs = range(1, len(history) + 1)
    for axes, key in zip(figure.subplots(1, 2), ("accuracy", "loss"), strict=True):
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


def as_svg(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="svg", metadata={"Date": None})
    return buffer.getvalue()
