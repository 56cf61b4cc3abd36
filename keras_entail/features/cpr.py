"""A probability model's P(hypothesis | premise), as a feature for another model."""

import os
import pickle
from collections.abc import Mapping, Sequence
from typing import Any, Self

import keras
import tensorflow as tf

from keras_entail.data.pairs import Pair
from keras_entail.files import PathLike
from keras_entail.models.features import FrozenFeature, PerPair, Provided, Sentences, weights_record
from keras_entail.models.loading import read_model
from keras_entail.pipelines.grouping import map_groups
from keras_entail.pipelines.padding import Features
from keras_entail.runs.cross_fit import CrossFit
from keras_entail.runs.folder import PROBABILITY_MODEL, credits_of

_SCALE = 8.0  # one input among hundreds must be loud to be learned as soon as they are


@keras.saving.register_keras_serializable(package="keras_entail")
class CPRFeature(FrozenFeature):
    """The conditional probability feature of Lai and Hockenmaier (2017), from raw strings.

    It gives `P(hypothesis | premise) = P(premise, hypothesis) / P(premise)` by a probability model,
    as a further input for a classifier.

    It carries that frozen probability model with its vocabulary, and is saved inside the model that
    uses it. It takes strings, so it runs on the host: in a `tf.data` map, or in a model that XLA
    does not compile.

    Args:
        model: A `ProbabilityModel`, its run folder or `Predictor`, or `"denotation-small"`. It is
            frozen, and stays so when its host is made trainable.
        reverse: Adds a column with P(premise | hypothesis).
        pmi: Adds a last column with ln(P(hypothesis | premise) / P(hypothesis)).

    Call arguments:
        premise, hypothesis: Strings, `[batch]` or `[batch, 1]`.

    Returns:
        Float32 `[batch, 1 + reverse + pmi]`. A row with an empty or overlong sentence is 0.

    Example:

    >>> feature = CPRFeature("denotation-small")
    >>> likely, unlikely = feature(["A dog runs."] * 2, ["An animal moves.", "A man cooks."])[:, 0]
    >>> bool(likely > 0.5 > unlikely)
    True
    """

    key = "cpr"
    _parts = ("model",)

    def __init__(
        self,
        model: keras.Model | PathLike,
        reverse: bool = False,
        pmi: bool = False,
        **kwargs: Any,
    ) -> None:
        owed = kwargs.pop("credits", ())
        super().__init__(**kwargs)
        if isinstance(model, str | os.PathLike):
            model, owed = read_model(model, PROBABILITY_MODEL), credits_of(model)
        elif not isinstance(model, keras.Model):  # a `Predictor`, whose model must stay trainable
            model, owed = (
                pickle.loads(pickle.dumps(model.model)),
                (model.config or {}).get("credits", ()),
            )
        self.credits = tuple(owed)  # which an export carries
        self.model = model
        self.reverse = reverse
        self.pmi = pmi
        self._cross_fit: CrossFit | None = None  # for training only, and so not saved

    @classmethod
    def from_run(
        cls, run: PathLike, *, reverse: bool = False, pmi: bool = False, **kwargs: Any
    ) -> Self:
        """Loads a preset, or the run folder of `python -m trainers.denotation`."""
        return cls(run, reverse, pmi, **kwargs)

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> Self:
        feature = cls.from_run(options["cpr"])
        feature._cross_fit = CrossFit.read(options["cpr"])
        return feature

    def provides(self) -> Provided:
        return {"cpr": PerPair(1 + self.reverse + self.pmi, centre=0.5, scale=_SCALE)}

    def compute(self, premise: Sentences, hypothesis: Sentences) -> Features:
        return {"cpr": self(premise.text, hypothesis.text)}

    def for_training(self, pairs: Sequence[Pair], tensors: Features) -> Features:
        """Gives the pairs that the model was trained on the values of models that were not."""
        if self._cross_fit is None:
            return tensors
        return {"cpr": self._cross_fit.replace(pairs, tensors["cpr"].numpy()[:, 0])[:, None]}

    def record(self) -> dict[str, Any]:
        return {**weights_record(self), "cross_fitted": self._cross_fit is not None}

    def call(self, premise: Any, hypothesis: Any) -> tf.Tensor:
        self.require_weights()
        features, valid = self.model.preprocessor.encode((premise, hypothesis))
        columns = map_groups(self._columns, features, self.compute_output_spec(valid, valid))
        return tf.stop_gradient(tf.where(valid[:, None], columns, 0.0))

    def _columns(self, padded: dict[str, tf.Tensor]) -> tf.Tensor:
        network = self.model.network
        y, x = (
            network.get_layer("encoder")(padded[name], training=False)
            for name in ("premise_ids", "hypothesis_ids")
        )
        space = network.get_layer("space")
        outputs = space(x, y)
        columns = [tf.exp(outputs["log_p_x_given_y"])]
        if self.reverse:
            columns.append(tf.exp(space(y, x)["log_p_x_given_y"]))
        if self.pmi:
            columns.append(outputs["log_p_x_given_y"] - outputs["log_p_x"])
        return tf.stack(columns, axis=1)

    def compute_output_spec(self, premise: Any, hypothesis: Any) -> keras.KerasTensor:
        return keras.KerasTensor((premise.shape[0], 1 + self.reverse + self.pmi), "float32")

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "reverse": self.reverse,
            "pmi": self.pmi,
            "credits": list(self.credits),
        }
