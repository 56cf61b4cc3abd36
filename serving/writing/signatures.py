"""The functions that an export offers."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import keras
import tensorflow as tf
from tensorflow.python.ops.control_flow_ops import XLAControlFlowContext

from keras_entail.internals import sublayers
from keras_entail.models.blocks import taken_by
from keras_entail.models.features import PerToken, Sentences
from keras_entail.models.pair_model import PairModel
from keras_entail.pipelines.padding import SIDES, pad_features
from keras_entail.prediction.embedding import embedder
from serving.layout import ACCELERATED, CLASSIFY, CORE, DEFAULT, EMBED, PREPARE, ExportError

Tensors = dict[str, tf.Tensor]
_RESOURCE = tf.saved_model.experimental.TrackableResource


def signatures(
    model: PairModel,
    max_tokens: int,
    core: bool = True,
    classify: Callable[..., Tensors] | None = None,
) -> dict[str, Any]:
    """Returns a concrete function for each signature's name; for accelerators only with `core`.

    `prepare` gives `core` each side's `ids`, `[batch, max_tokens]`, a tree model's `transitions`,
    `[batch, 2 * max_tokens - 1]`, the frozen features' tensors, and `valid`. `core` returns the
    outputs of `serving_default` that are not strings, but for `too_long`.
    """
    # Traced once for all signatures, so that the file holds the tokenizer and parser once.
    encode = _from_strings(lambda *sides: model.encode(sides), *SIDES)
    provided = model.preprocessor.provides().items()
    per_token = {f"{s}_{n}" for n, kind in provided if isinstance(kind, PerToken) for s in SIDES}

    def prepare(premise: tf.Tensor, hypothesis: tf.Tensor) -> Tensors:
        features, valid = encode(premise, hypothesis)
        for side in SIDES:
            valid &= features[f"{side}_ids"].row_lengths() <= max_tokens
        unused = per_token - taken_by(model.network, features).keys()
        features = {name: rows for name, rows in features.items() if name not in unused}
        return {**pad_features(features, max_tokens), "valid": valid}

    found = {DEFAULT: _from_strings(lambda *sides: model.judge(*encode(*sides)), *SIDES)}
    if core:
        host = found[PREPARE] = _from_strings(prepare, *SIDES)
        device = found[CORE] = _core(model, host.structured_outputs)
        found[ACCELERATED] = _from_strings(lambda *s: model.named(device(host(*s))), *SIDES)
    if classify:
        found[CLASSIFY] = _from_strings(lambda text: classify(found[DEFAULT], text), "text")
    if embed := embedder(model, encode):
        found[EMBED] = _from_strings(embed, "text")
    for feature in model.preprocessor.features:
        for name, function in feature.signatures().items():
            if name in (*found, CLASSIFY, EMBED, PREPARE, CORE, ACCELERATED):
                raise ExportError(f"the feature {feature.key} offers a second signature {name}")
            found[name] = _of_a_feature(model, function)
    return found


def resources(model: PairModel) -> list[Any]:
    """Returns the tables and other resources that the model's layers hold, at any depth."""
    found: dict[int, Any] = {}
    for layer in sublayers(model):
        for held in _leaves(vars(layer)):
            # A tokenizer of tensorflow-text is a module, with its resource inside.
            inner = tf.train.TrackableView(held).descendants() if _is_module(held) else [held]
            found |= {id(r): r for r in inner if isinstance(r, _RESOURCE)}
    return list(found.values())


def _leaves(held: Any) -> Iterator[Any]:
    """Not `keras.tree.flatten`, which sorts a dict's keys: a compiled model's cannot be sorted."""
    if isinstance(held, Mapping | list | tuple):
        for item in held.values() if isinstance(held, Mapping) else held:
            yield from _leaves(item)
    else:
        yield held


def _is_module(held: Any) -> bool:
    return isinstance(held, (tf.Module, _RESOURCE))


def _of_a_feature(model: PairModel, function: Callable[[Sentences, Sentences], Tensors]) -> Any:
    def answer(*sides: tf.Tensor) -> Tensors:
        premise, hypothesis, valid = model.preprocessor.sentences(sides)
        outputs = {"valid": valid}
        for name, tensor in function(premise, hypothesis).items():
            kept = tf.reshape(valid, [-1, *[1] * (tensor.shape.rank - 1)])
            outputs[name] = tf.where(kept, tensor, tf.zeros_like(tensor))
        return outputs

    return _from_strings(answer, *SIDES)


def _from_strings(function: Callable[..., Any], *names: str) -> Any:
    specs = [tf.TensorSpec([None], tf.string, name) for name in names]
    return tf.function(function, autograph=False).get_concrete_function(*specs)


def _core(model: PairModel, prepared: Tensors) -> Any:
    """The network alone, traced as for XLA. It does not ask for XLA, which a server has off."""
    if model.preprocessor.subwords:
        tables = (
            layer for layer in sublayers(model.network) if isinstance(layer, keras.layers.Embedding)
        )
        words = max((table.input_dim for table in tables), default=2**31 - 1)
    else:
        words = model.preprocessor.vocabulary_size()

    def core(inputs: Tensors) -> Tensors:
        features, valid = dict(inputs), inputs["valid"]
        for name in (f"{side}_ids" for side in SIDES):  # a caller may not have used `prepare`
            features[name] = tf.clip_by_value(inputs[name], 0, words - 1)
            valid &= tf.reduce_all(features[name] == inputs[name], axis=1)
        outputs = model.network(taken_by(model.network, features), training=False)
        for output in tf.nest.flatten(outputs):  # a malformed tree gives NaN
            valid &= tf.reduce_all(tf.math.is_finite(output), list(range(1, output.shape.rank)))
        return model.decided(outputs, features, valid)

    specs = {name: tf.TensorSpec(t.shape, t.dtype, name) for name, t in prepared.items()}
    as_for_xla = XLAControlFlowContext()
    as_for_xla.Enter()
    try:
        return tf.function(core, autograph=False).get_concrete_function(specs)
    finally:
        as_for_xla.Exit()
