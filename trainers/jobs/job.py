"""The one job that flags, the Python API and a sweep all make. Nothing here imports TensorFlow."""

import dataclasses
import os
import types
from collections.abc import Mapping, Sequence
from typing import Any, Self

from keras_entail.backbones.conversion import is_checkpoint
from keras_entail.data.reading import AS_USUAL, Reading
from keras_entail.errors import InputError
from keras_entail.files import PathLike, TextFile
from keras_entail.models import registry
from keras_entail.models.settings import ClassifierTraining, ModelSettings
from keras_entail.models.specs import BACKBONE, FROZEN, PARSER, VECTORS, FeatureSpec, ModelSpec
from keras_entail.prediction import predictor
from keras_entail.prediction.saving import run_of
from keras_entail.runs.folder import CLASSIFIER, OWN_MODEL, credits_of, read_model_config
from keras_entail.text.vectors import DEFAULT_VECTORS, DOWNLOADS, locate_vectors
from trainers.jobs.tasks import Task

STRATEGIES = ("mirrored", "multi-worker", "tpu")
PRECISIONS = ("float32", "mixed_bfloat16", "mixed_float16")
TEACHER_PRECISIONS = predictor.PRECISIONS
_READING = ("columns", "encoding", "label_map", "labels")
_SHORTCUTS = ("epochs", "batch_size", "learning_rate")  # settings with a flag of their own
# Such a run has its network, and no builder.
_OWN_SPEC = ModelSpec(
    OWN_MODEL, "a network of your own", "", ModelSettings(), ClassifierTraining(), parts=()
)


@dataclasses.dataclass(frozen=True)
class Job:
    """All that a trainer is told besides its rows. It refuses what it can before those are read.

    `trainers.train` describes the attributes that are not described here.

    Attributes:
        task: The command's defaults.
        models: The model to train, or those that a sweep chooses from. By default the task's, or
            that of the run in `init`.
        settings: The user's settings, which go on top of the registry's, `init`'s and the task's.
        features: The value of each frozen feature's option that was given.
        reading: The options `columns`, `encoding`, `label_map` and `labels`.
    """

    task: Task
    models: Sequence[str] = ()
    settings: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    features: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    reading: Reading = AS_USUAL
    init: PathLike | None = None
    vectors: PathLike | None = "auto"
    parser: PathLike | None = None
    backbone: PathLike | None = None
    teacher: PathLike | None = None
    teacher_precision: str = TEACHER_PRECISIONS[0]
    unlabelled: Any = None
    train_weights: Sequence[float] | None = None
    folds: int | None = None
    seed: int = 0
    strategy: Any = None
    precision: str = PRECISIONS[0]

    @classmethod
    def of(cls, task: Task, models: Sequence[str], **options: Any) -> Self:
        """Makes a job from keywords as `trainers.train` has them."""
        if unknown := options.keys() - cls.keywords():
            raise TypeError(f"got an unexpected keyword argument {min(unknown)!r}")
        shortcuts = {key: options.pop(key, None) for key in _SHORTCUTS}
        settings = {**(options.pop("settings", None) or {})}
        settings |= {key: value for key, value in shortcuts.items() if value is not None}
        given = {key: options.pop(key, None) for key in registry.feature_options()}
        features = {k: v for k, v in given.items() if v is not None and v is not False}
        reading = Reading(**{key: options.pop(key, None) for key in _READING})
        return cls(task, models, settings, features, reading, **options)

    @classmethod
    def keywords(cls) -> set[str]:
        """Returns the keywords that `of` takes, which are also the names of the flags."""
        fields = {field.name for field in dataclasses.fields(cls)}
        fields -= {"task", "models", "features", "reading"}
        return {*fields, *_SHORTCUTS, *_READING, *registry.feature_options()}

    @property
    def starts_from_run(self) -> bool:
        """Whether `init` is a finished run, and not a checkpoint."""
        return self.init is not None and not is_checkpoint(self.init)

    def __post_init__(self) -> None:
        features = {k: run_of(v) if k == "cpr" else v for k, v in self.features.items()}
        object.__setattr__(self, "features", features)
        for name in ("settings", "features"):
            object.__setattr__(self, name, types.MappingProxyType(dict(getattr(self, name))))
        for name in ("init", "teacher", "parser"):
            object.__setattr__(self, name, run_of(getattr(self, name)))
        if self.starts_from_run:
            config = _config_of(self.init, self.task.kind)
            object.__setattr__(self, "reading", self.reading.with_defaults(config))
        if self.folds is not None and not (isinstance(self.folds, int) and self.folds > 1):
            raise InputError(f"--folds must be a whole number of at least 2, not {self.folds!r}")
        specs = [self._spec(name, {}) for name in self.models] or [self._spec(None, {})]
        object.__setattr__(self, "models", tuple({spec.name: None for spec in specs}))
        if not isinstance(self.seed, int) or not 0 <= self.seed < 2**31:
            raise InputError(
                f"the seed must be a whole number from 0 to {2**31 - 1}, not {self.seed!r}"
            )
        _check_devices(self.strategy, self.precision)
        for feature in self.asked_features():
            feature.validate(self.features)
        self._check_teacher()
        if self.vectors not in DOWNLOADS:
            self.vector_file(wanted=False)
        self._check_parts({part for spec in specs for part in spec.parts})

    def credits(self) -> list[str]:
        """Returns those that are owed for the weights which the run starts from."""
        return credits_of(self.init) if self.init and self.starts_from_run else []

    def _check_teacher(self) -> None:
        if self.teacher_precision not in TEACHER_PRECISIONS:
            raise InputError(
                f"unknown teacher precision {self.teacher_precision!r}; "
                f"choose from {', '.join(TEACHER_PRECISIONS)}"
            )
        if self.teacher is not None:
            if not is_checkpoint(self.teacher):
                read_model_config(self.teacher, CLASSIFIER)
        elif self.unlabelled is not None:
            raise InputError("--unlabelled needs a --teacher to label its pairs")
        elif self.teacher_precision != TEACHER_PRECISIONS[0]:
            raise InputError("--teacher-precision needs a --teacher")

    def _check_parts(self, taken: set[str]) -> None:
        """Refuses an option that none of the models would heed."""
        names = " or ".join(self.models)
        if self.parser is not None and PARSER not in taken:
            raise InputError("--parser is for tree models on English")
        if self.backbone is not None and (self.init or BACKBONE not in taken):
            raise InputError("--backbone is for --model transformer, and --init brings its own")
        if self.vectors not in ("auto", "none", None) and VECTORS not in taken:
            raise InputError(f"{names} has its backbone's word vectors; leave out --vectors")
        if self.features and FROZEN not in taken:
            flag = registry.feature_options()[next(iter(self.features))].flag
            raise InputError(f"{names} takes no frozen features; leave out {flag}")

    def asked_features(self) -> list[FeatureSpec]:
        """Returns the frozen features of which an option was given."""
        specs = registry.FEATURES.values()
        return [spec for spec in specs if any(o.name in self.features for o in spec.options)]

    def spec(self, model: str | None = None, **more: Any) -> ModelSpec:
        """Returns a model's entry with its settings, and `more` on top; by default the first's."""
        return self._spec(model or self.models[0], more)

    def _spec(self, model: str | None, more: Mapping[str, Any]) -> ModelSpec:
        task = self.task
        if self.init is None:
            spec = registry.find_model(model or task.model, task.models)
            return changed(spec, {**task.settings(spec), **self.settings, **more})
        config = _config_of(self.init, task.kind)
        if model not in (None, config["model"]):
            raise InputError(
                f"--init {self.init} brings its own model, {config['model']}; "
                f"leave out --model {model}"
            )
        own = config["model"] == OWN_MODEL
        spec = _OWN_SPEC if own else registry.find_model(config["model"], task.models)
        # The size that was right for its own text would hold back the words of this one.
        brought = spec.settings.updated(
            {k: v for k, v in config["settings"].items() if k != "vocabulary_size"}
        )
        changes = {**task.settings(spec, from_run=True), **self.settings, **more}
        spec = changed(dataclasses.replace(spec, settings=brought), changes)
        for key in brought.structural():
            if getattr(spec.settings, key) != getattr(brought, key):
                raise InputError(
                    f"--init {self.init} has {key}={getattr(brought, key)}, which cannot change"
                )
        return spec

    def vector_file(self, *, wanted: bool) -> TextFile | None:
        """Finds or downloads `--vectors`. At `auto`, that is GloVe if vectors are `wanted`."""
        vectors = (DEFAULT_VECTORS if wanted else None) if self.vectors == "auto" else self.vectors
        return None if vectors is None or vectors == "none" else locate_vectors(vectors)


def _config_of(init: Any, kind: str) -> Mapping[str, Any]:
    """Returns the model and the settings that a run or a checkpoint brings."""
    if not is_checkpoint(init):
        return read_model_config(init, kind)
    if kind != CLASSIFIER:
        raise InputError(f"{init}: is a transformer's checkpoint, where a {kind} is needed")
    return {"model": registry.TRANSFORMER, "settings": {}}


def changed(spec: ModelSpec, changes: Mapping[str, Any]) -> ModelSpec:
    for key in changes:
        if key not in spec.values:
            raise InputError(f"{spec.name} has no setting {key!r}; it has {', '.join(spec.values)}")
    return dataclasses.replace(
        spec, settings=spec.settings.updated(changes), training=spec.training.updated(changes)
    )


def _check_devices(strategy: object, precision: str) -> None:
    if precision not in PRECISIONS:
        raise InputError(f"unknown precision {precision!r}; choose from {', '.join(PRECISIONS)}")
    if strategy not in (None, *STRATEGIES) and not hasattr(strategy, "num_replicas_in_sync"):
        raise InputError(f"unknown strategy {strategy!r}; choose from {', '.join(STRATEGIES)}")
    if strategy == "multi-worker" and not os.environ.get("TF_CONFIG"):
        raise InputError(
            "--strategy multi-worker needs TF_CONFIG to name the workers, and this one"
        )
