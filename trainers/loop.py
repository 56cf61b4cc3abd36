"""The one training loop."""

import logging
from collections.abc import Callable, Sequence
from typing import Any

import keras
import tensorflow as tf

from keras_entail.data import pipelines
from keras_entail.models.settings import TrainingSettings
from keras_entail.runs.writer import RunWriter
from trainers.checkpoint import Checkpoint
from trainers.progress import Progress
from trainers.soap import Soap

_LOG = logging.getLogger(__name__)

_WARM_UP_SHARE = 0.05
_DEV_BATCH_SIZE = 256


class _TracedOnce(keras.Model):
    """Traces each step function once, for batches of any shape.

    Keras traces for the first batch's shape, and again as it meets others. That takes
    seconds, and since the graphs round differently, a resumed run would not repeat itself.
    """

    def make_train_function(self, force: bool = False) -> None:
        self.train_function = _stepper(self.train_step)

    def make_test_function(self, force: bool = False) -> None:
        self.test_function: Any = self.test_function or _stepper(self.test_step)


def _stepper(step: Callable[[Any], Any]) -> Callable[[Any], Any]:
    graph = None

    def next_step(batches: Any) -> Any:
        nonlocal graph
        if graph is None:
            graph = tf.function(step, input_signature=[batches.element_spec], autograph=False)
        return graph(next(batches))

    return next_step


def fit(
    network: keras.Model,
    train: Sequence[pipelines.Examples],
    dev: pipelines.Examples,
    settings: TrainingSettings,
    run: RunWriter,
    *,
    seed: int,
    weights: Sequence[float] | None = None,
    loss: Any = "sparse_categorical_crossentropy",
    accuracy: Any = "accuracy",
) -> dict[str, Any]:
    """Trains `network`, from the run's checkpoint if it has one, and leaves it at its best epoch.

    Returns:
        `best_epoch`, and the `history` of every epoch's logs.
    """
    steps = pipelines.steps_per_epoch(train, settings.batch_size)
    # A second model over the same layers, so that the optimiser is not saved with the network.
    model = _TracedOnce(network.input, network.output, name="training")
    model.compile(
        _optimizer(model, settings, steps * settings.epochs),
        loss=loss,
        metrics=[accuracy],
        jit_compile=False,  # XLA would compile again for each new width
    )
    checkpoint = Checkpoint(run.checkpoint, model, settings)
    checkpoint.resume()
    epochs = range(len(checkpoint.history), settings.epochs)
    if checkpoint.history:
        _LOG.info("Resuming after epoch %d", epochs.start)
    if epochs and not checkpoint.out_of_patience:
        model.fit(
            pipelines.training_batches(
                train, settings.batch_size, epochs=epochs, seed=seed, weights=weights
            ),
            validation_data=pipelines.evaluation_batches(dev, _DEV_BATCH_SIZE),
            initial_epoch=epochs.start,
            epochs=epochs.stop,
            steps_per_epoch=steps,
            callbacks=[
                checkpoint,  # first, so that an epoch that is reported is also safe
                keras.callbacks.TensorBoard(str(run.logs.absolute()), write_graph=False),
                Progress(),
            ],
            shuffle=False,
            verbose=0,
        )
    checkpoint.restore_best()
    return {"best_epoch": checkpoint.best_epoch, "history": checkpoint.history}


def _optimizer(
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
    optimizer = (Soap if settings.soap else keras.optimizers.Adam)(
        schedule,
        weight_decay=settings.weight_decay,
        beta_2=0.98,
        global_clipnorm=settings.clip_norm or None,
    )
    optimizer.exclude_from_weight_decay([v for v in model.trainable_variables if v.ndim < 2])
    optimizer.build(model.trainable_variables)
    return optimizer
