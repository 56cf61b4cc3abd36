"""A checkpoint as a finished run, converted once and kept in the cache.

Nothing here imports TensorFlow until a checkpoint has to be converted.
"""

import contextlib
import dataclasses
import hashlib
import json
import logging
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from keras_entail.atomic import flush, waited_for
from keras_entail.backbones import hub
from keras_entail.backbones.short_names import ShortName, short_name
from keras_entail.data.labels import ENTAILMENT_LABELS, NOT_ENTAILMENT
from keras_entail.downloads import cache_folder
from keras_entail.errors import InputError
from keras_entail.files import PathLike
from keras_entail.models.registry import MODELS, TRANSFORMER
from keras_entail.prover.rules.book import built_in
from keras_entail.runs import folder
from keras_entail.runs.writer import library_versions

if TYPE_CHECKING:
    from keras_entail.backbones.checkpoint import Checkpoint
    from keras_entail.models.classifier import Classifier

_LOG = logging.getLogger(__name__)
_CONVERTER = 2  # raise it when a conversion would come out differently
_USUAL_LABELS = {*ENTAILMENT_LABELS, NOT_ENTAILMENT}


def is_checkpoint(model: PathLike) -> bool:
    """Whether `model` is `hf://NAME` or the folder of a Hugging Face checkpoint."""
    if hub.hub_name(model):
        return True
    if not (Path(model) / hub.CONFIG).is_file():
        return False
    config = folder.read_json(Path(model) / hub.CONFIG)
    return "model_type" in config and "format_version" not in config


def as_run(model: PathLike) -> PathLike:
    """Returns the run folder that stands for a checkpoint, and anything else as it is.

    Raises:
        InputError: If the checkpoint cannot be fetched or read, or has no head with named classes.
    """
    if short := short_name(model):
        model = short.checkpoint
    if not is_checkpoint(model):
        return model
    name = hub.hub_name(model) or Path(model).resolve().name
    run = cache_folder() / "checkpoints" / _key(model, name, short)
    if not _is_whole(run):
        source = hub.locate_backbone(model)
        with _staging(run) as staged:
            if not _is_whole(run):  # or another process has just made it
                _LOG.info("Converting %s, once, to %s", model, run)
                _convert(source, model, name, staged, short)
                if not _is_whole(run):
                    shutil.rmtree(run, ignore_errors=True)
                    staged.rename(run)
    return run


def classifier(checkpoint: "Checkpoint", labels: tuple[str, ...]) -> "Classifier":
    """Returns a model with the checkpoint's weights. Without a head, its own is untrained."""
    from keras_entail.models.blocks import Blueprint, weighted_layers
    from keras_entail.models.classifier import Classifier
    from keras_entail.models.preprocessor import Preprocessor

    (words,) = checkpoint.weights["words"]
    blueprint = Blueprint(len(labels), words, True, False, architecture=checkpoint.architecture)
    spec = MODELS[TRANSFORMER]
    network = spec.build(blueprint)
    for name, layer in weighted_layers(network).items():
        if name != "words" and name in checkpoint.weights:
            for variable, array in zip(layer.weights, checkpoint.weights[name], strict=True):
                variable.assign(array.reshape(variable.shape))
    return Classifier(
        Preprocessor(subwords=checkpoint.tokenizer), network, labels, traits=spec.traits
    )


def _key(model: PathLike, name: str, short: ShortName | None) -> str:
    """A name on the hub is converted once; a folder again whenever one of its files changes."""
    identity: list[Any] = [_CONVERTER, name]
    if short:
        identity.append(dataclasses.asdict(short))
    if short and short.logic:
        prover = (folder.BUILT_IN_PROVER / folder.MODEL).stat().st_size
        identity += [built_in(), folder.LOGIC_TRUST.read_text("utf-8"), prover]
    if not hub.hub_name(model):
        files = sorted(path for path in Path(model).resolve().iterdir() if path.is_file())
        kinds = (".json", ".safetensors", ".model", ".txt")
        stats = ((path, path.stat()) for path in files if path.suffix in kinds)
        identity += [(str(path), s.st_size, s.st_mtime_ns, s.st_ctime_ns) for path, s in stats]
    digest = hashlib.sha256(json.dumps(identity).encode()).hexdigest()
    return f"{re.sub(r'[^A-Za-z0-9]+', '-', name):.80}-{digest:.16}"


def _is_whole(run: Path) -> bool:
    return (run / folder.CONFIG).is_file() and (run / folder.MODEL).is_file()


@contextlib.contextmanager
def _staging(run: Path) -> Iterator[Path]:
    """Waits for any other process that converts the same, and yields an empty folder."""
    run.parent.mkdir(parents=True, exist_ok=True)
    prefix = f".partial-{run.name}-"
    with waited_for(run.parent / f".lock-{run.name}", "another process that converts it"):
        for left_by_a_kill in run.parent.glob(f"{prefix}*"):
            shutil.rmtree(left_by_a_kill)
        with tempfile.TemporaryDirectory(prefix=prefix, dir=run.parent) as temporary:
            staged = Path(temporary) / "run"  # the outer folder is closed to other users
            staged.mkdir()
            yield staged


def _convert(source: Path, model: PathLike, name: str, run: Path, short: ShortName | None) -> None:
    from keras_entail.backbones.checkpoint import read_checkpoint

    checkpoint = read_checkpoint(source, exact=True)
    labels = _labels(checkpoint.labels, folder.read_json(source / hub.CONFIG), os.fspath(model))
    try:
        converted = classifier(checkpoint, labels)
    except ValueError as error:
        raise InputError(f"{model}: its weights do not fit its config: {error!s:.300}") from error
    if short:
        converted = _as_named(converted, short)
    converted.save((run / folder.MODEL).absolute())
    spec = MODELS[TRANSFORMER]
    credit = f"The weights of {name}, from Hugging Face. Licence: {short and short.licence}."
    config = {
        "format_version": folder.FORMAT_VERSION,
        "model": spec.name,
        "kind": folder.CLASSIFIER,
        "settings": dataclasses.asdict(spec.settings),
        "training": dataclasses.asdict(spec.training),
        "data": {},
        "vectors": None,
        "parser": None,
        "backbone": {
            "name": name,
            **({"commit": checkpoint.commit} if checkpoint.commit else {}),
            "sha256": checkpoint.sha256,
            "architecture": checkpoint.architecture.record(),
        },
        "labels": labels,
        **({"precision": short.precision, "credits": [credit]} if short else {}),
        "versions": library_versions(),
    }
    (run / folder.METRICS).write_text("{}\n")
    (run / folder.CONFIG).write_text(json.dumps(config, indent=2) + "\n")
    for written in (*run.iterdir(), run):
        flush(written)


def _as_named(model: "Classifier", short: ShortName) -> "Classifier":
    from keras_entail.prover.feature import with_logic

    parts = model.preprocessor, model.network, model.labels
    model = type(model)(*parts, traits=model.traits, about=short.about)
    return with_logic(model) if short.logic else model


def _labels(names: tuple[str, ...], config: dict[str, Any], model: str) -> tuple[str, ...]:
    """Returns the head's classes, the usual ones in lower case, if it can judge pairs."""
    train = f"python -m trainers.nli --model transformer --backbone {model}"
    several = config.get("problem_type") in ("regression", "multi_label_classification")
    if len(names) < 2 or several:
        held = "a head that gives scores, not one class" if names else "no classification head"
        raise InputError(
            f"{model}: has {held}, so it cannot judge pairs yet. "
            f"Train one: {train} --train FILE --out RUN"
        )
    if any(re.fullmatch(r"(?i)(label[_ -]?)?\d+", name) for name in names):
        example = "entailment,not_entailment" if len(names) == 2 else "A,B,C"
        raise InputError(
            f"{model}: its head only numbers its classes ({', '.join(names):.80}). Find their "
            "order on its model card. Then name them in id2label in the config.json of a copy, "
            f"or make a run of it: {train} --labels {example} --epochs 0 --train FILE --out RUN"
        )
    lowered = tuple(name.lower() for name in names)
    if len(set(lowered)) < len(names):
        raise InputError(f"{model}: id2label in its config.json gives two classes the same name")
    return lowered if set(lowered) <= _USUAL_LABELS else names
