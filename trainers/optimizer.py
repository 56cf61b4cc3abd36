"""The optimiser and its schedule."""

from typing import Any

import keras

from keras_entail.models.settings import TrainingSettings
from trainers.soap import Soap

_WARM_UP_SHARE = 0.05


class _SlowTensors(keras.optimizers.Optimizer):
    """Adam moves every weight alike, and a tensor has thousands of them behind each output."""

    tensor_rate = 1.0

    def update_step(self, gradient: Any, variable: Any, learning_rate: Any) -> None:
        if self._trainable_variables[self._get_variable_index(variable)].name == "tensor":
            learning_rate = learning_rate * self.tensor_rate
        super().update_step(gradient, variable, learning_rate)


class _Adam(_SlowTensors, keras.optimizers.Adam):
    pass


class _Soap(_SlowTensors, Soap):
    pass


def make_optimizer(
    model: keras.Model, settings: TrainingSettings, steps: int
) -> keras.optimizers.Optimizer:
    """Returns AdamW or SOAP, with a short warm-up and cosine decay to zero."""
    warm_up = int(_WARM_UP_SHARE * steps)
    schedule = keras.optimizers.schedules.CosineDecay(
        0.0 if warm_up else settings.learning_rate,
        decay_steps=max(steps - warm_up, 1),
        warmup_target=settings.learning_rate if warm_up else None,
        warmup_steps=warm_up,
    )
    optimizer = (_Soap if settings.soap else _Adam)(
        schedule,
        weight_decay=settings.weight_decay,
        beta_2=0.98,
        global_clipnorm=settings.clip_norm or None,
        name="optimizer",
    )
    optimizer.tensor_rate = settings.tensor_rate
    optimizer.exclude_from_weight_decay([v for v in model.trainable_variables if v.ndim < 2])
    optimizer.build(model.trainable_variables)
    return optimizer
