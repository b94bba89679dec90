"""A real Mosquitto for tests and benchmarks, and a subscriber that remembers what it got."""

import getpass
import json
import os
import shutil
import socket
import subprocess
import time

import paho.mqtt.client as paho
import pytest

_reservations = []


def free_port():
    """A port that the kernel gives to no other test, even while its server is down.

    It stays bound but never listens, so it refuses connections, and a server that sets
    SO_REUSEADDR can take it.
    """
    reservation = socket.socket()
    reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    reservation.bind(("127.0.0.1", 0))
    _reservations.append(reservation)
    return reservation.getsockname()[1]


def wait_for(condition, what="the condition", timeout_s=90):
    deadline_s = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline_s, f"gave up waiting for {what}"
        time.sleep(0.05)
    return value


class Mosquitto:
    """Add lines of mosquitto.conf to `settings`, then `restart`."""

    def __init__(self, folder):
        self.program = shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin")
        if not self.program:
            pytest.skip("Mosquitto is not installed")
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.port, self.process = folder, free_port(), None
        self.settings = ["allow_anonymous true"]

    @property
    def address(self):
        return f"127.0.0.1:{self.port}"

    def start(self):
        lines = [
            f"user {getpass.getuser()}",
            "persistence true",
            f"persistence_location {self.folder}/",
            "set_tcp_nodelay true",
            f"listener {self.port} 127.0.0.1",
        ]
        (self.folder / "mosquitto.conf").write_text("\n".join(lines + self.settings) + "\n")
        with (self.folder / "log").open("a") as log:
            command = [self.program, "-c", self.folder / "mosquitto.conf"]
            self.process = subprocess.Popen(command, stderr=log)
        wait_for(self._listening, "Mosquitto", 15)

    def stop(self):
        if self.process:
            self.process.terminate()
            self.process.wait()
            self.process = None

    def restart(self):
        self.stop()
        self.start()

    def _listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


class Subscriber:
    """A persistent session, which reconnects by itself."""

    def __init__(self, broker, topic="sproutwatch/#", login=None):
        self.messages, subscribed = [], []
        name = f"subscriber-{os.urandom(4).hex()}"
        self.client = paho.Client(paho.CallbackAPIVersion.VERSION2, name, clean_session=False)
        if login:
            self.client.username_pw_set(*login)
        self.client.on_message = lambda _client, _data, message: self.messages.append(message)
        self.client.on_subscribe = lambda *_: subscribed.append(True)
        self.client.reconnect_delay_set(1, 1)
        self.client.connect("127.0.0.1", broker.port)
        self.client.subscribe(topic, qos=1)
        self.client.loop_start()
        wait_for(lambda: subscribed, "the subscription")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.client.disconnect()
        self.client.loop_stop()

    def payloads(self, suffix):
        return [m.payload for m in list(self.messages) if m.topic.endswith(suffix)]

    def json(self, suffix):
        return [json.loads(payload) for payload in self.payloads(suffix) if payload]

    def wait_for(self, suffix, **fields):
        """The latest message on the topic that has these fields, once there is one."""

        def matching():
            return [one for one in self.json(suffix) if fields.items() <= one.items()]

        return wait_for(matching, f"{suffix} with {fields}")[-1]
