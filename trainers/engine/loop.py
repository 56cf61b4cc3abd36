"""The one training loop."""

import contextlib
import dataclasses
import errno
import logging
import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import keras
import tensorflow as tf

from keras_entail.errors import InputError
from keras_entail.models.settings import TrainingSettings
from keras_entail.pipelines.feeds import Feed
from keras_entail.runs.writer import RunWriter
from trainers.engine.checkpoint import Checkpoint
from trainers.engine.devices import Devices
from trainers.engine.optimizer import make_optimizer
from trainers.engine.progress import Progress
from trainers.engine.steps import Objective, TrainingModel

_LOG = logging.getLogger(__name__)

History = dict[str, Any]  # `best_epoch`, and the `history` of every epoch's logs


@dataclasses.dataclass(frozen=True)
class Stage:
    """One network to train.

    Attributes:
        network: A functional model.
        feed: Its batches.
        settings: How to train.
        rebuild: Makes the network anew. On other devices than one in float32, that twin is
            trained in its place.
        objective: By default a classifier's.
        name: Tells apart the networks of a run that trains several.
        until: If dev has no say, the epoch after which the schedule is left.
    """

    network: keras.Model
    feed: Feed
    settings: TrainingSettings
    rebuild: Callable[[], keras.Model]
    objective: Objective = dataclasses.field(default_factory=Objective)
    name: str = ""
    until: int | None = None


def fit(
    stage: Stage,
    devices: Devices,
    run: RunWriter,
    callbacks: Sequence[keras.callbacks.Callback] = (),
) -> History:
    """Trains from the run's checkpoint if it has one, and leaves the network at its best epoch."""
    network, feed, settings = stage.network, stage.feed, stage.settings
    twin = network
    if not devices.is_plain:
        with devices.scope(), devices.policy():
            twin = stage.rebuild()
        twin.set_weights(network.get_weights())

    def copy_back(*_: object) -> None:
        if twin is not network:
            network.set_weights(twin.get_weights())

    if devices.strategy or devices.compiled:
        replicas = devices.strategy.num_replicas_in_sync if devices.strategy else 1
        feed = feed.padded(replicas, few_shapes=devices.compiled)
    model = TrainingModel(twin.input, twin.output, name="training")
    with devices.scope():
        optimizer = make_optimizer(model, settings, feed.steps * settings.epochs, devices.precision)
    model.prepare(optimizer, stage.objective, devices, feed)

    path = run.checkpoint / f"{stage.name or 'state'}.npz"
    devices.share(path)
    checkpoint = Checkpoint(path, model, settings, keeps_last=stage.until is not None)
    checkpoint.resume()
    epochs = range(len(checkpoint.history), settings.epochs if stage.until is None else stage.until)
    if checkpoint.history:
        _LOG.info("Resuming after epoch %d", epochs.start)
    if epochs and not checkpoint.out_of_patience:
        with _shortages(run):
            model.fit(
                feed.train(epochs),
                validation_data=feed.dev,
                initial_epoch=epochs.start,
                epochs=epochs.stop,
                steps_per_epoch=feed.steps,
                callbacks=[
                    checkpoint,  # first, so that an epoch that is reported is also safe
                    keras.callbacks.TensorBoard(
                        str(run.logs.absolute() / stage.name), write_graph=False
                    ),
                    Progress(),
                    keras.callbacks.LambdaCallback(on_epoch_end=copy_back),
                    *callbacks,
                ],
                shuffle=False,
                verbose=0,
            )
    checkpoint.restore_best()
    copy_back()
    return {"best_epoch": checkpoint.best_epoch, "history": checkpoint.history}


@contextlib.contextmanager
def _shortages(run: RunWriter) -> Iterator[None]:
    """TensorFlow has one error for a device without memory and for TensorBoard's full disk."""
    try:
        yield
    except tf.errors.ResourceExhaustedError as error:
        if "OOM" in error.message or "memory" in error.message.lower():
            raise InputError("training ran out of memory; lower --batch-size") from error
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(run.logs)) from error
