"""Where the page listens. The daemon imports this, so it imports no web framework."""

import ipaddress
import socket

from sproutwatch.config import WebConfig
from sproutwatch.errors import SproutwatchError

_EVERYWHERE = ("0.0.0.0", "::")


def is_loopback(host: str) -> bool:
    """Whether a host is spelt as loopback. A name that resolves to it today may not tomorrow."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def choose_host(config: WebConfig, password: str | None) -> str:
    host = config.host or ("0.0.0.0" if password else "127.0.0.1")
    if not password and not is_loopback(host):
        raise SproutwatchError(f"web.host = {host!r} would let anyone in; set web.password too")
    return host


def open_socket(config: WebConfig, password: str | None) -> socket.socket:
    host = choose_host(config, password)
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, config.port), family=family, dualstack_ipv6=host == "::")
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (")[0]
        raise SproutwatchError(f"cannot listen on {host} port {config.port}: {cause}") from None


def page_address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    if host in _EVERYWHERE:
        host = f"{socket.gethostname().partition('.')[0]}.local"
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"
