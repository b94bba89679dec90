import pytest

from support.broker import Mosquitto


@pytest.fixture
def mosquitto(tmp_path):
    """A real broker on loopback, with persistence on. It has been started."""
    broker = Mosquitto(tmp_path / "broker")
    broker.start()
    yield broker
    broker.stop()
