import pytest

from support.broker import Subscriber
from support.rig import RigProcess


@pytest.fixture
def rig(tmp_path, mosquitto):
    with RigProcess(tmp_path / "rig", mosquitto.port) as process:
        yield process


@pytest.fixture
def subscriber(mosquitto):
    with Subscriber(mosquitto) as listening:
        yield listening
