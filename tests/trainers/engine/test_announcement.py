import logging

import pytest
import tensorflow as tf

from trainers.engine import devices


@pytest.mark.parametrize(
    ("file", "visible", "warned"),
    [("nvidia0", "0", True), ("nvidia0", "", False), ("nvidiactl", "0", False)],
)
def test_a_gpu_that_tensorflow_cannot_use(file, visible, warned, write, monkeypatch, caplog):
    folder = write(f"dev/{file}", "").parent
    monkeypatch.setattr(devices, "_DEVICE_FILES", folder)
    monkeypatch.setattr(devices, "_WSL_TOOL", folder / "absent")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    for name in ("list_physical_devices", "get_visible_devices"):
        monkeypatch.setattr(tf.config, name, lambda kind: [])
    with caplog.at_level(logging.INFO, "trainers"):
        devices.Devices().announce()
    assert caplog.messages[0] == "Device: CPU"
    assert (".[gpu]" in caplog.text) == warned
