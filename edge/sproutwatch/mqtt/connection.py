"""One connection to a broker, driven by whoever holds it."""

import os
import ssl
import time
from collections.abc import Callable
from typing import Any
from urllib.parse import unquote, urlsplit

import paho.mqtt.client as paho
from paho.mqtt.enums import CallbackAPIVersion

from sproutwatch.config import MqttConfig
from sproutwatch.errors import SproutwatchError

PASSWORD_VARIABLE = "SPROUTWATCH_MQTT_PASSWORD"
_ANSWER_S = 15


class BrokerUnreachableError(SproutwatchError):
    pass


class BrokerRefusedError(SproutwatchError):
    """The broker is there, but will go on saying no until someone changes a setting."""


class Connection:
    """A connection with no thread and no reconnecting, so that nothing is resent unasked."""

    def __init__(
        self,
        config: MqttConfig,
        will: tuple[str, bytes] | None = None,
        on_message: Callable[[str, bytes, bool], None] = lambda topic, payload, retained: None,
    ) -> None:
        self.name = "the broker at {}:{}".format(*config.address)
        self.max_packet_bytes: int | None = None
        self._answers: dict[int, Any] = {}
        self._client = client = _make_client(config)
        if will:
            client.will_set(*will, qos=1, retain=True)
        client.on_connect = self._on_connect
        client.on_publish = lambda _c, _u, mid, reason, _p: self._answers.update({mid: reason})
        client.on_subscribe = lambda _c, _u, mid, reasons, _p: self._answers.update(
            {mid: reasons[0]}
        )
        client.on_message = lambda _c, _u, m: on_message(m.topic, bytes(m.payload), bool(m.retain))
        self._connect(config)

    def subscribe(self, topic_filter: str, qos: int = 1) -> None:
        mid = self._client.subscribe(topic_filter, qos)[1] or 0
        if (reason := self._await(mid)).is_failure:
            raise BrokerRefusedError(f"{self.name} refuses to let us read {topic_filter}: {reason}")

    def send(self, topic: str, payload: bytes, retain: bool) -> int:
        """Publish at QoS 1. `verdict` of the number returned says what became of the message."""
        return self._client.publish(topic, payload, qos=1, retain=retain).mid

    def verdict(self, mid: int) -> str | None:
        """Wait for the broker's answer to a message: None if accepted, else the reason."""
        reason = self._await(mid)
        return str(reason) if reason.is_failure else None

    def pump(self, wait_s: float) -> None:
        """Keep the connection alive, and hand over whatever arrives within `wait_s`."""
        if self._client.loop(wait_s) != paho.MQTT_ERR_SUCCESS:
            raise BrokerUnreachableError(f"{self.name} closed the connection")

    def close(self) -> None:
        """Leave in good order, so that the broker does not publish the will."""
        self._client.disconnect()

    def drop(self) -> None:
        """Leave as if by accident, so that it does."""
        if connected := self._client.socket():
            connected.close()

    def _connect(self, config: MqttConfig) -> None:
        try:
            self._client.connect(*config.address, keepalive=60)
        except ssl.SSLError as error:
            cause = getattr(error, "verify_message", None) or error.reason
            raise BrokerRefusedError(f"TLS with {self.name} failed: {cause}") from None
        except (OSError, UnicodeError) as error:
            cause = getattr(error, "strerror", None) or error
            raise BrokerUnreachableError(f"{self.name} cannot be reached: {cause}") from None
        try:
            reason = self._await(0)
        except BrokerUnreachableError as error:
            raise BrokerRefusedError(
                f"{error} before accepting it; check TLS, the client certificate, "
                'and whether it needs mqtt.protocol = "3.1.1"'
            ) from None
        if reason.is_failure:
            raise BrokerRefusedError(f"{self.name} refused the connection: {reason}")

    def _on_connect(
        self, _client: Any, _data: Any, _flags: Any, reason: Any, properties: Any
    ) -> None:
        self._answers[0] = reason
        self.max_packet_bytes = getattr(properties, "MaximumPacketSize", None)

    def _await(self, mid: int) -> Any:
        deadline_s = time.monotonic() + _ANSWER_S
        while mid not in self._answers:
            if self._client.want_write():  # a large message on a slow link is not silence
                deadline_s = time.monotonic() + _ANSWER_S
            if time.monotonic() > deadline_s:
                raise BrokerUnreachableError(f"{self.name} does not answer")
            try:
                self.pump(0.2)
            except BrokerUnreachableError:
                if mid not in self._answers:  # a refusal and the hang-up arrive together
                    raise
        return self._answers.pop(mid)


def with_broker(base: MqttConfig | None, url: str | None) -> MqttConfig:
    """`base` with what a URL states, and the password from the environment if there is one."""
    changes: dict[str, Any] = {"password": os.environ.get(PASSWORD_VARIABLE)}
    if url:
        try:
            parts = urlsplit(url if "://" in url else f"mqtt://{url}")
            port = parts.port
        except ValueError:
            parts = urlsplit("")
        if parts.scheme not in ("mqtt", "mqtts") or not parts.hostname:
            raise SproutwatchError("the broker must be HOST[:PORT] or mqtt[s]://[USER@]HOST[:PORT]")
        if parts.password:
            raise SproutwatchError(
                f"others can see a command line; put the password in {PASSWORD_VARIABLE}"
            )
        changes |= {"host": parts.hostname, "port": port, "tls": parts.scheme == "mqtts"}
        changes["username"] = unquote(parts.username or "")
    stated = {key: value for key, value in changes.items() if value}
    return MqttConfig(**(base or MqttConfig()).model_dump() | stated)


def _make_client(config: MqttConfig) -> paho.Client:
    protocol = paho.MQTTv5 if config.protocol == "5" else paho.MQTTv311
    # A fixed id would make two rigs of one name throw each other off the broker for ever.
    client_id = f"sproutwatch-{os.urandom(5).hex()}"
    client = paho.Client(
        CallbackAPIVersion.VERSION2, client_id, protocol=protocol, reconnect_on_failure=False
    )
    try:
        if config.username:
            client.username_pw_set(config.username, config.read_password())
        if config.uses_tls:
            context = ssl.create_default_context(cafile=config.ca_file)
            if config.cert_file:
                context.load_cert_chain(config.cert_file, config.key_file)
            client.tls_set_context(context)
    except OSError as error:
        what = error.filename or "a TLS certificate or key file"
        raise BrokerRefusedError(f"{what} cannot be read: {error.strerror}") from None
    return client
