"""`--strategy` and `--precision`: where training runs, and what several workers must agree on."""

import contextlib
import dataclasses
import functools
import json
import logging
import os
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from keras_entail.errors import InputError
from keras_entail.files import PathLike
from keras_entail.runs.writer import RunWriter

_LOG = logging.getLogger(__name__)
_DEVICE_FILES, _WSL_TOOL = Path("/dev"), Path("/usr/lib/wsl/lib/nvidia-smi")
_TPU_NEEDS = (
    " It needs a TPU machine, or TPU_NAME set to one, and TensorFlow's build for TPUs: "
    "tensorflow-tpu in place of tensorflow, of the same minor version as tensorflow-text."
)


@dataclasses.dataclass(frozen=True)
class Devices:
    """How the loop trains. What it leaves behind is a float32 network on one device in any case.

    Attributes:
        strategy: None for one device.
        precision: The name of a Keras dtype policy.
        compiled: Whether batches are padded to a few shapes, and each step is compiled by XLA.
    """

    strategy: Any = None
    precision: str = "float32"
    compiled: bool = False

    @classmethod
    def of(cls, strategy: Any, precision: str) -> "Devices":
        """Takes a name or a `tf.distribute.Strategy`. Call it before TensorFlow runs any op."""
        if isinstance(strategy, str):
            strategy = _strategy(strategy)
        return cls(strategy, precision, isinstance(strategy, tf.distribute.TPUStrategy))

    @property
    def is_plain(self) -> bool:
        return self == Devices()

    @property
    def is_chief(self) -> bool:
        return not self._has_workers or self.strategy.extended.should_checkpoint

    @property
    def _has_workers(self) -> bool:
        return isinstance(self.strategy, tf.distribute.MultiWorkerMirroredStrategy)

    def announce(self) -> None:
        """Logs where training will run, and warns of a GPU that TensorFlow cannot use."""
        gpus = tf.config.get_visible_devices("GPU")
        if self.strategy:
            names = ", ".join(self.strategy.extended.worker_devices)
            _LOG.info("Training on %d devices; here %s", self.strategy.num_replicas_in_sync, names)
        elif gpus:
            name = tf.config.experimental.get_device_details(gpus[0]).get("device_name", "unnamed")
            more = f"; --strategy mirrored would use all {len(gpus)}" if len(gpus) > 1 else ""
            _LOG.info("Device: GPU (%s)%s", name, more)
        else:
            _LOG.info("Device: CPU")
        hidden = os.environ.get("CUDA_VISIBLE_DEVICES", "0").strip() in ("", "-1")
        if not (hidden or tf.config.list_physical_devices("GPU")) and _has_nvidia_gpu():
            _LOG.warning(
                "This machine has an NVIDIA GPU that TensorFlow cannot use. Install the CUDA "
                "libraries with pip install '.[gpu]' in a checkout; TF_CPP_MIN_LOG_LEVEL=0 shows "
                "what TensorFlow finds amiss."
            )

    def scope(self) -> Any:
        """What is made inside has a copy on each device."""
        return self.strategy.scope() if self.strategy else contextlib.nullcontext()

    @contextlib.contextmanager
    def policy(self) -> Iterator[None]:
        before = keras.config.dtype_policy()
        keras.config.set_dtype_policy(self.precision)
        try:
            yield
        finally:
            keras.config.set_dtype_policy(before)

    @contextlib.contextmanager
    def open_run(
        self, out: PathLike, job: Mapping[str, Any], overwrite: bool
    ) -> Iterator[RunWriter]:
        """Opens `out` for the chief, and for another worker a folder that is thrown away."""
        own = json.dumps(job, sort_keys=True).encode()
        if self._has_workers and any(self._sum([self._of_the_chief(own) != own])):
            raise InputError("the workers were not all given the same data, settings and seed")
        with contextlib.ExitStack() as stack:
            if not self.is_chief:
                out = stack.enter_context(tempfile.TemporaryDirectory())
            yield stack.enter_context(RunWriter.open(out, job, overwrite=overwrite))

    def share(self, file: Path) -> None:
        """Gives each worker the chief's `file`, if it has one, so that they need no common disk."""
        if self._has_workers:
            content = self._of_the_chief(file.read_bytes() if file.exists() else b"")
            if content and not self.is_chief:
                file.write_bytes(content)

    def _of_the_chief(self, content: bytes) -> bytes:
        content = content if self.is_chief else b""
        (size,) = self._sum([len(content)])
        words = np.frombuffer(content.ljust(size // 8 * 8 + 8), np.int64) * self.is_chief
        return self._sum(words).tobytes()[:size]

    def _sum(self, numbers: Any) -> np.ndarray:
        """Adds up the workers' whole numbers."""
        first = iter([np.asarray(numbers, np.int64)])
        each = self.strategy.experimental_distribute_values_from_function(
            lambda _: tf.constant(next(first, np.zeros(len(numbers), np.int64)))
        )
        total: np.ndarray = self.strategy.reduce("SUM", each, axis=None).numpy()
        return total


def _has_nvidia_gpu() -> bool:
    """The driver makes a device file for each GPU; under WSL, it brings its tool."""
    return any(_DEVICE_FILES.glob("nvidia[0-9]*")) or _WSL_TOOL.exists()


@functools.cache  # a process can join a cluster only once
def _strategy(name: str) -> Any:
    try:
        if name == "mirrored":
            found = tf.config.list_logical_devices("GPU") or tf.config.list_logical_devices("CPU")
            return tf.distribute.MirroredStrategy(found)
        if name == "multi-worker":
            return tf.distribute.MultiWorkerMirroredStrategy()
        # "local" is the TPU of this machine. Without a name, TensorFlow would ask Google's hosts.
        tpu = tf.distribute.cluster_resolver.TPUClusterResolver(
            os.environ.get("TPU_NAME") or "local"
        )
        tf.config.experimental_connect_to_cluster(tpu)
        tf.tpu.experimental.initialize_tpu_system(tpu)
        return tf.distribute.TPUStrategy(tpu)
    except (ValueError, KeyError, RuntimeError, ImportError, tf.errors.OpError) as error:
        cause, needs = " ".join(str(error).split()), _TPU_NEEDS if name == "tpu" else ""
        raise InputError(f"--strategy {name} cannot start: {cause:.300}{needs}") from error
