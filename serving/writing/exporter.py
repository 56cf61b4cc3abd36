"""The one exporter: stage a SavedModel, verify it, then give it its version number."""

import logging
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from keras_entail.errors import InputError
from keras_entail.files import PathLike
from keras_entail.prediction.classifying.labellings import NEUTRAL, TEMPLATE
from keras_entail.prediction.predictor import Predictor, load
from keras_entail.runs.folder import OWN_MODEL
from serving.layout import ACCELERATED, CORE, DEFAULT_MAX_TOKENS, ExportError
from serving.writing.configs import write_missing_configs
from serving.writing.precision import precision_notes, sample_pairs
from serving.writing.versions import publish, staging

_LOG = logging.getLogger(__name__)


def export_model(
    model: Predictor[Any] | PathLike,
    to: PathLike,
    *,
    max_tokens: int = DEFAULT_MAX_TOKENS,
    precision: str | None = None,
    sample: PathLike | None = None,
    logic: bool = False,
    lexicon: PathLike | None = None,
    truncate: bool = False,
    labels: Iterable[str] | Mapping[str, str | None] | None = None,
    template: str = TEMPLATE,
    multi_label: bool = False,
    bias: str | Iterable[str] | None = NEUTRAL,
) -> Path:
    """Publishes a model as the next version under `to`, and returns that version's folder.

    Args:
        model: Whatever `keras_entail.load` takes, or what it returned.
        to: The folder to give TF Serving as `--model_base_path`.
        max_tokens: The width of the core for accelerators. `serving_default` always takes 512.
        precision: As for `keras_entail.load`; by default float32, or that of a loaded model.
            Only float32 has the core. For another, the log and the manifest say how often it
            agrees with float32.
        sample: A file of pairs to measure that on; by default generated ones.
        logic: As for `keras_entail.load`. The export then has the signature `explain` too.
        lexicon: Likewise.
        truncate: Likewise.
        labels: Adds the signature `classify`, which sorts a `text` under these.
        template: As for `Predictor.classify`.
        multi_label: Likewise.
        bias: Likewise.

    Raises:
        InputError: If an argument cannot be used, or a stock server could not run the model.
        OSError: If the disk is full. Nothing is published in either case.
    """
    base = Path(to)
    if base.exists() and not base.is_dir():
        raise InputError(f"{base}: is a file; --to takes a folder")
    if (base / "saved_model.pb").exists():
        raise InputError(f"{base}: is a version; --to takes the folder that holds the versions")
    pairs = sample_pairs(sample)
    wanted = None
    if labels is not None:
        from serving.writing.classifying import Labels, classifying

        wanted = Labels(
            labels if isinstance(labels, Mapping | str) else list(labels),
            template,
            multi_label,
            bias,
        )
        wanted.hypotheses()  # for its errors, which should not wait for the model
    if precision is None and not isinstance(model, Predictor):
        precision = "float32"  # an export in int8 needs a server that was set up for it
    predictor = load(model, precision=precision, logic=logic, lexicon=lexicon, truncate=truncate)

    import tensorflow as tf

    from keras_entail.text.tokenizer import MAX_TOKENS
    from serving.verifying.verification import verify
    from serving.writing.saved_model import write_version

    if not isinstance(max_tokens, int) or not 1 <= max_tokens <= MAX_TOKENS:
        raise InputError(f"--max-tokens must be from 1 to {MAX_TOKENS}, not {max_tokens!r}")
    notes = precision_notes(predictor, pairs, sample)
    classify = classifying(predictor, wanted) if wanted else None
    if predictor.labels:
        try:
            predictor.model.check_network()
        except ValueError as error:
            raise ExportError(f"nothing was exported: {error}") from error

    def attempt(*, core: bool) -> Path:
        with staging(base) as staged:
            try:
                write_version(predictor, staged, max_tokens, notes, core=core, classify=classify)
                verify(staged)
            except ExportError as error:
                raise ExportError(f"nothing was exported: {error}") from error
            except tf.errors.OpError as error:  # how TensorFlow reports a full disk
                raise OSError(f"{base}: nothing was exported: {error.message:.300}") from error
            write_missing_configs(base)
            return publish(staged, base)

    try:
        return attempt(core=True)
    except ExportError as error:
        # A network of the user's may heed its padding, or have an op that XLA lacks.
        own = (predictor.config or {}).get("model", OWN_MODEL) == OWN_MODEL
        if not (own and re.search(rf"\b({CORE}|{ACCELERATED})\b", str(error))):
            raise
        _LOG.warning("The export has no core for accelerators: %s", error.__cause__)
        return attempt(core=False)
