"""`load()`, and the model that it returns."""

import functools
import logging
import pickle
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from keras_entail.backbones.conversion import as_run
from keras_entail.backbones.short_names import short_name
from keras_entail.errors import InputError
from keras_entail.files import PathLike
from keras_entail.models.loading import open_file, read_model
from keras_entail.networks.onednn import use_onednn
from keras_entail.pipelines.batching import like_sized
from keras_entail.prediction.answers import Answer
from keras_entail.prediction.base_predictor import BasePredictor, encoded_strings
from keras_entail.prediction.saving import save_run
from keras_entail.prover.lexicon.stated import read_stated
from keras_entail.runs.folder import CLASSIFIER, CONFIG, MODEL, credits_of, read_model_config

if TYPE_CHECKING:
    import keras

    from keras_entail.models.pair_model import PairModel
    from keras_entail.models.preprocessor import Preprocessor

_LOG = logging.getLogger(__name__)

PRECISIONS = ("float32", "bfloat16", "int8")


class Predictor(BasePredictor[Answer]):
    """A trained model that takes raw text. `load` returns one.

    It can be pickled, with its weights, and so be sent to the workers of a pool or a cluster.

    Args:
        model: The Keras model from strings to answers, as stored in `model.keras`.
        config: Its run's `config.json`, which lets it run faster. Not needed for the `model` of
            what `load` returned.
        precision: As for `load`; by default the one that `model` has.

    Attributes:
        model: That model.
        config: That config, or None.
    """

    def __init__(
        self,
        model: "PairModel",
        *,
        config: Mapping[str, Any] | None = None,
        precision: str | None = None,
    ) -> None:
        _check_precision("float32" if precision is None else precision)

        from keras_entail.networks.packed_network import with_packed_network

        self.model = model = with_packed_network(model, config, precision)
        self.config = config or getattr(model.inference, "config", None)
        self._call = _on_strings(lambda *sides: model(sides), 2)

    @property
    def preprocessor(self) -> "Preprocessor":
        """The layer from strings to the network's inputs."""
        return self.model.preprocessor

    @property
    def network(self) -> "keras.Model":
        """The functional model from numbers to probabilities.

        Training it changes `predict` in float32. The other precisions work on copies.
        """
        return self.model.network

    @property
    def labels(self) -> tuple[str, ...]:
        """The classes, in the order of the network's outputs; none for a probability model."""
        return tuple(getattr(self.model, "labels", ()))

    @property
    def precision(self) -> str:
        """That of the network's products."""
        return getattr(self.model.inference, "precision", "float32")

    def _chains(self, premises: np.ndarray, hypotheses: np.ndarray) -> Mapping[str, np.ndarray]:
        if not self.labels or self.preprocessor.symbolic:
            raise InputError("explain is for a classifier of English")
        chains: Mapping[str, np.ndarray] = self._prove(premises, hypotheses)
        return chains

    def _has_logic(self) -> bool:
        made_for_check = "calibration" in getattr(self.model, "about", {})
        decides = getattr(self.model, "decision", None) is not None
        return made_for_check or (decides and self.preprocessor.feature("logic") is not None)

    def _stored_meanings(self) -> Mapping[str, str]:
        return dict(getattr(self.model, "about", {}).get("meanings", {}))

    def save(self, folder: PathLike, *, overwrite: bool = False) -> Path:
        """Writes a run folder, which `load`, the trainers' `--init` and the exporter take.

        Raises:
            InputError: If the folder holds a run, and `overwrite` is false, or other files of the
                names that a run has.
        """
        return save_run(self.model, Path(folder), self.config, overwrite=overwrite)

    def embed(self, texts: str | Iterable[str]) -> np.ndarray:
        """Returns `[texts, width]` vectors, as the export's `embed` does; for a string, one vector.

        A text that is empty or too long gets zeros.

        Raises:
            InputError: If the model reads both sentences together, and so has no such vectors.
        """
        return self._embedded([texts])[0][0] if isinstance(texts, str) else self._embedded(texts)[0]

    def _embedded(self, texts: Iterable[str]) -> tuple[np.ndarray, np.ndarray]:
        strings, embed = encoded_strings(texts, "text"), self._embed
        batches = list(like_sized(list(map(len, strings)))) or [[]]
        found, order = [embed(strings[rows]) for rows in batches], np.argsort(np.hstack(batches))
        vectors, valid = (np.concatenate([f[key] for f in found]) for key in ("embedding", "valid"))
        return vectors[order], valid[order]

    @functools.cached_property
    def _embed(self) -> Any:
        from keras_entail.prediction.embedding import embedder

        if (embed := embedder(self.model)) is None:
            raise InputError(
                "this model reads both sentences together, so it has no vector for one; "
                "denotation-small, bag, lstm and the tree models without attention do"
            )
        return _on_strings(embed, 1)

    @functools.cached_property
    def _prove(self) -> Any:
        from keras_entail.prover.feature import NaturalLogicFeature

        reader = self.preprocessor
        explain = (reader.feature("logic") or NaturalLogicFeature()).signatures()["explain"]
        return _on_strings(lambda *sides: explain(*reader.sentences(sides)[:2]), 2)

    def __reduce__(self) -> tuple[Any, ...]:
        state = pickle.dumps(self.model), self.config, self.precision, self.model.truncate
        return _unpickled, state

    def _outputs(self, premises: np.ndarray, hypotheses: np.ndarray) -> Mapping[str, np.ndarray]:
        return self._call(premises, hypotheses)


def load(
    run: "PathLike | Predictor[Any]",
    *,
    precision: str | None = None,
    logic: bool = False,
    lexicon: PathLike | None = None,
    truncate: bool = False,
) -> Predictor[Any]:
    """Opens a run folder, a `.keras` file, a preset such as `"nli-small"`, or a checkpoint.

    Args:
        run: A checkpoint is `hf://NAME`, perhaps with `@REVISION`, or its folder. It is converted
            once, into the cache. For a `Predictor`, you get one on the same weights.
        precision: `float32`, or for a transformer or `attention`, the faster and slightly less
            exact `bfloat16` or `int8`. The default is float32, but for `check-base`.
        logic: Whether natural logic may overrule the classifier. No training is needed.
        lexicon: A file of your own relations for that, with rows of `term, relation, term`. It
            switches `logic` on.
        truncate: Whether a pair that is too long for a transformer is cut, as `transformers` cuts
            it. By default such a pair is not valid.

    Raises:
        InputError: If `run` is not a finished run that this version can read, or if its model or
            this machine cannot use the precision.
    """
    _check_precision("float32" if precision is None else precision)
    short = None if isinstance(run, Predictor) else short_name(run)
    liked = precision or (short.precision if short else None)
    if liked == "int8":
        use_onednn()
    if lexicon is not None:
        read_stated(lexicon)  # for its errors, which should not wait for the model
    model, config = _opened(run, CLASSIFIER if logic or lexicon is not None else None)
    if logic or lexicon is not None:
        from keras_entail.prover.feature import with_logic

        model = with_logic(model, lexicon)
    if truncate:
        if not model.preprocessor.subwords:
            raise InputError("--truncate is for a transformer, which reads both sentences as one")
        model = model.extended(decision=model.decision)
        model.truncate = True
    try:
        return Predictor(model, config=config, precision=liked)
    except InputError as error:
        if liked == precision:
            raise
        _LOG.info("Using float32, which is slower: %s", error)
        return Predictor(model, config=config)


def _opened(run: "PathLike | Predictor[Any]", kind: str | None) -> tuple[Any, Any]:
    """Returns the Keras model, and its run's config if it has one."""
    if isinstance(run, Predictor):
        return run.model, run.config
    if Path(run).suffix == ".keras" and not Path(run).is_dir():
        beside = Path(run).name == MODEL and Path(run).with_name(CONFIG).exists()
        if not beside:
            return open_file(Path(run), kind), None
        run = Path(run).parent
    run = as_run(run)
    credits = credits_of(run)
    return read_model(run, kind), read_model_config(run) | ({"credits": credits} if credits else {})


def _on_strings(function: Callable[..., Any], columns: int) -> Any:
    from keras_entail.prediction.running import OnStrings  # which needs TensorFlow

    return OnStrings(function, columns)


def _check_precision(precision: str) -> None:
    if precision not in PRECISIONS:
        raise InputError(f"--precision must be one of {', '.join(PRECISIONS)}, not {precision!r}")


def _unpickled(
    model: bytes, config: Mapping[str, Any] | None, precision: str, truncate: bool = False
) -> Predictor[Any]:
    if precision == "int8":
        use_onednn()
    import keras_entail.layers  # noqa: F401  (a new process has not registered them yet)

    opened = pickle.loads(model)
    opened.truncate = truncate
    return Predictor(opened, config=config, precision=precision)
