"""A run's `report.html`: one page that needs no other file."""

import base64
from collections.abc import Mapping
from typing import Any

import jinja2

from keras_entail.evaluation import plots, tables


def render_report(job: Mapping[str, Any], metrics: Mapping[str, Any]) -> str:
    splits = tables.scored_splits(metrics)
    classified = {} if job["model"] == "parser" else splits
    figures = {}
    if metrics["history"]:
        figures["Learning curves"] = plots.learning_curves(
            metrics["history"], metrics["best_epoch"]
        )
    if "test" in classified and (sizes := splits["test"]["breakdown"].get("operators")):
        figures["Accuracy by size"] = plots.accuracy_by_size({job["model"]: sizes})
    settings = {"seed": job["seed"], **job["settings"], **job["training"]}
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("keras_entail.evaluation", "."), autoescape=True
    )
    return environment.get_template("report.html").render(
        title=f"{job['model']} on {metrics['corpus']}",
        summary=tables.summary_table(splits) if classified else tables.bracket_table(splits),
        figures={name: base64.b64encode(plots.as_svg(f)).decode() for name, f in figures.items()},
        details={name: tables.detail_tables(scores) for name, scores in classified.items()},
        settings=tables.Table(["setting", "value"], list(settings.items())),
    )
