import pytest

from gpu_runner import device_guard
from tests.gpu_runner.machine import Machine


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """A host with one free gfx942 device."""
    monkeypatch.setattr(device_guard, "SETTLE_SECONDS", 0)
    made = Machine(tmp_path)
    made.add_gpu(1)
    return made
