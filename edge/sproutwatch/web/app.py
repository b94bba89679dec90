"""The Flask application and its server. The page is static files over a JSON interface."""

import logging
import socket
import threading
from typing import Any

import cv2
from flask import Flask, Response, jsonify
from pydantic import ValidationError
from waitress import create_server
from werkzeug.exceptions import HTTPException

from sproutwatch.errors import SproutwatchError
from sproutwatch.web.guard import install_guard
from sproutwatch.web.routes import (
    audit,
    bench,
    disk,
    downloads,
    experiments,
    learning,
    live,
    pictures,
    review,
)
from sproutwatch.web.site import Site

# A browser asks for six pictures at once, and a verdict should not wait behind them.
_THREADS = 10
_MAX_BODY_BYTES = 200_000


def make_app(site: Site, password: str | None = None) -> Flask:
    app = Flask(__name__)
    app.extensions["site"] = site
    install_guard(app, password)
    for part in (live, review, learning, audit, bench, experiments, disk, pictures, downloads):
        app.register_blueprint(part.routes)
    app.add_url_rule("/", "page", lambda: app.send_static_file("index.html"))
    app.register_error_handler(HTTPException, _refusal)
    app.register_error_handler(SproutwatchError, lambda error: ({"error": str(error)}, 400))
    app.register_error_handler(ValidationError, _invalid)
    return app


def make_server(site: Site, listener: socket.socket, password: str | None) -> Any:
    """The page's server, which starts when its `run` is called."""
    cv2.setNumThreads(1)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a queue of pictures is normal
    threading.Thread(target=site.keep_warm, name="warming", daemon=True).start()
    app = make_app(site, password)
    return create_server(
        app, sockets=[listener], threads=_THREADS, max_request_body_size=_MAX_BODY_BYTES
    )


def _refusal(error: HTTPException) -> Response:
    response = jsonify(error=error.description)
    response.status_code = error.code or 500
    response.headers.extend(pair for pair in error.get_headers() if pair[0] != "Content-Type")
    return response


def _invalid(error: ValidationError) -> tuple[dict[str, str], int]:
    first = error.errors()[0]
    return {"error": f"{'.'.join(map(str, first['loc'])) or 'the request'}: {first['msg']}"}, 400
