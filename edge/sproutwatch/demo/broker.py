"""A broker for the demo, so that none need be installed. It speaks MQTT 3.1.1 only."""

import asyncio
import logging
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from sproutwatch.config import MqttConfig
from sproutwatch.errors import SproutwatchError

_PLUGINS = {"amqtt.plugins.authentication.AnonymousAuthPlugin": {"allow_anonymous": True}}


@contextmanager
def loopback_broker() -> Iterator[MqttConfig]:
    try:
        from amqtt.broker import Broker
    except ImportError:
        raise SproutwatchError(
            "the demo's own broker needs an extra; run `make demo`, or pip install '.[demo]' in "
            "the checkout, or give --broker"
        ) from None
    for name in ("amqtt", "transitions", "asyncio"):
        logging.getLogger(name).setLevel(logging.CRITICAL)

    async def start(port: int) -> Broker:
        listener = {"type": "tcp", "bind": f"127.0.0.1:{port}"}
        broker = Broker({"listeners": {"default": listener}, "plugins": _PLUGINS})
        await broker.start()
        return broker

    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="broker", daemon=True).start()
    with socket.socket() as reservation:  # held until the broker listens, so nothing else takes it
        reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reservation.bind(("127.0.0.1", 0))
        port = reservation.getsockname()[1]
        broker = asyncio.run_coroutine_threadsafe(start(port), loop).result()
    try:
        yield MqttConfig(host="127.0.0.1", port=port, protocol="3.1.1")
    finally:
        asyncio.run_coroutine_threadsafe(broker.shutdown(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
