"""The one training loop."""

import dataclasses
import logging
from collections.abc import Callable, Sequence
from typing import Any

import keras
import tensorflow as tf

from keras_entail.data.pipelines import Feed
from keras_entail.models.settings import TrainingSettings
from keras_entail.runs.writer import RunWriter
from trainers.checkpoint import Checkpoint
from trainers.optimizer import make_optimizer
from trainers.progress import Progress

_LOG = logging.getLogger(__name__)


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


@dataclasses.dataclass(frozen=True)
class Objective:
    """A loss, and metrics of which one is named `accuracy` or `kl`."""

    loss: Any = "sparse_categorical_crossentropy"
    metrics: Sequence[Any] = ("accuracy",)


def fit(
    network: keras.Model,
    feed: Feed,
    settings: TrainingSettings,
    run: RunWriter,
    objective: Objective | None = None,
    stage: str = "",
) -> dict[str, Any]:
    """Trains `network`, from the run's checkpoint if it has one, and leaves it at its best epoch.

    Args:
        network: A functional model.
        feed: Its batches.
        settings: How to train.
        run: Keeps the checkpoint and the logs.
        objective: By default a classifier's.
        stage: Tells apart the networks of a run that trains several.

    Returns:
        `best_epoch`, and the `history` of every epoch's logs.
    """
    objective = objective or Objective()
    # A second model over the same layers, so that the optimiser is not saved with the network.
    model = _TracedOnce(network.input, network.output, name="training")
    model.compile(
        make_optimizer(model, settings, feed.steps * settings.epochs),
        loss=objective.loss,
        weighted_metrics=list(objective.metrics),
        jit_compile=False,  # XLA would compile again for each new width
    )
    checkpoint = Checkpoint(run.checkpoint / f"{stage or 'state'}.npz", model, settings)
    checkpoint.resume()
    epochs = range(len(checkpoint.history), settings.epochs)
    if checkpoint.history:
        _LOG.info("Resuming after epoch %d", epochs.start)
    if epochs and not checkpoint.out_of_patience:
        model.fit(
            feed.train(epochs),
            validation_data=feed.dev,
            initial_epoch=epochs.start,
            epochs=epochs.stop,
            steps_per_epoch=feed.steps,
            callbacks=[
                checkpoint,  # first, so that an epoch that is reported is also safe
                keras.callbacks.TensorBoard(str(run.logs.absolute() / stage), write_graph=False),
                Progress(),
            ],
            shuffle=False,
            verbose=0,
        )
    checkpoint.restore_best()
    return {"best_epoch": checkpoint.best_epoch, "history": checkpoint.history}
