"""The one exporter: stage a SavedModel, verify it, then give it its version number."""

from pathlib import Path
from typing import Any

from keras_entail.errors import InputError
from keras_entail.files import PathLike
from keras_entail.prediction.predictor import Predictor, load
from serving.layout import DEFAULT_MAX_TOKENS, ExportError
from serving.writing.configs import write_missing_configs
from serving.writing.precision import precision_notes, sample_pairs
from serving.writing.versions import publish, staging


def export_model(
    model: Predictor[Any] | PathLike,
    to: PathLike,
    *,
    max_tokens: int = DEFAULT_MAX_TOKENS,
    precision: str | None = None,
    sample: PathLike | None = None,
    logic: bool = False,
    lexicon: PathLike | None = None,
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
    if not isinstance(model, Predictor):
        precision = "float32" if precision is None else precision
        predictor = load(model, precision=precision, logic=logic, lexicon=lexicon)
    elif logic or lexicon is not None:
        from keras_entail.prover.feature import with_logic

        predictor = Predictor(with_logic(model.model, lexicon), precision=precision)
    else:
        predictor = Predictor(model.model, precision=precision)

    import tensorflow as tf

    from keras_entail.text.tokenizer import MAX_TOKENS
    from serving.verifying.verification import verify
    from serving.writing.saved_model import write_version

    if not isinstance(max_tokens, int) or not 1 <= max_tokens <= MAX_TOKENS:
        raise InputError(f"--max-tokens must be from 1 to {MAX_TOKENS}, not {max_tokens!r}")
    notes = precision_notes(predictor, pairs, sample)
    with staging(base) as staged:
        try:
            write_version(predictor, staged, max_tokens, notes)
            verify(staged)
        except ExportError as error:
            raise ExportError(f"nothing was exported: {error}") from error
        except tf.errors.OpError as error:  # how TensorFlow reports a full disk
            raise OSError(f"{base}: nothing was exported: {error.message:.300}") from error
        write_missing_configs(base)
        return publish(staged, base)
