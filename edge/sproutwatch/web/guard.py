"""Who may ask what: the password, and what other sites in the same browser must not do."""

import hmac
import threading
import time
from collections import deque

from flask import Flask, Response, request
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import Forbidden, TooManyRequests, Unauthorized, UnsupportedMediaType

from sproutwatch.web.listening import is_loopback

_MAX_GUESSES, _GUESSING_S = 20, 60
_OWN_PAGE = (
    "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'"
)


def install_guard(app: Flask, password: str | None) -> None:
    app.before_request(_Lock(password).check if password else _check_host)
    app.before_request(_check_site)
    app.after_request(_add_headers)


class _Lock:
    """The password, by HTTP Basic, which phones remember and curl speaks. Any user name will do."""

    def __init__(self, password: str) -> None:
        self._password, self._lock = password.encode(), threading.Lock()
        self._guesses: deque[tuple[str | None, float]] = deque(maxlen=50 * _MAX_GUESSES)

    def check(self) -> None:
        given = request.authorization and request.authorization.password
        who, now_s = request.remote_addr, time.monotonic()
        with self._lock:
            recent = sum(by == who and now_s - at_s < _GUESSING_S for by, at_s in self._guesses)
            if recent >= _MAX_GUESSES:
                raise TooManyRequests("too many wrong passwords; wait a minute")
            if given and hmac.compare_digest(given.encode(), self._password):
                return
            if given:
                self._guesses.append((who, now_s))
        challenge = WWWAuthenticate("basic", {"realm": "Sproutwatch", "charset": "UTF-8"})
        raise Unauthorized("this page needs the rig's password", www_authenticate=challenge)


def _check_host() -> None:
    """A hostile name can be made to resolve to loopback, but the browser still sends that name."""
    host = request.host.lower()
    if not is_loopback(host[1:].partition("]")[0] if host[:1] == "[" else host.partition(":")[0]):
        raise Forbidden("without a password this page answers only as localhost")


def _check_site() -> None:
    """Refuse what another site sends. Browsers say where a request is from; scripts pass."""
    site, origin = request.headers.get("Sec-Fetch-Site"), request.headers.get("Origin")
    own_origin = origin is None or origin.partition("://")[2] == request.host
    reading = request.method in ("GET", "HEAD")
    following_link = reading and request.headers.get("Sec-Fetch-Dest") == "document"
    if not (site in ("same-origin", "none") if site else own_origin) and not following_link:
        raise Forbidden("requests from other sites are refused")
    # Another site cannot send JSON without first asking leave, which is never given.
    if not reading and not request.is_json:
        raise UnsupportedMediaType("send changes as application/json")


def _add_headers(response: Response) -> Response:
    response.headers.setdefault("Content-Security-Policy", _OWN_PAGE)
    response.headers.setdefault("Cache-Control", "no-store")
    response.headers["Cross-Origin-Resource-Policy"] = "same-origin"
    response.headers["X-Content-Type-Options"] = "nosniff"
    return response
