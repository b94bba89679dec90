"""Reaching the rig's page from outside, as a script does."""

import base64
import json
import re
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from support.broker import wait_for


def page_pid(daemon_pid):
    """The daemon's child that serves the page, or None."""
    lists = Path(f"/proc/{daemon_pid}/task").glob("*/children")
    for pid in (int(word) for children in lists for word in children.read_text().split()):
        if b"sproutwatch.web" in command_line(pid):
            return pid
    return None


def command_line(pid):
    """Empty once the process has ended."""
    try:
        return Path(f"/proc/{pid}/cmdline").read_bytes()
    except OSError:
        return b""


def with_page(rig, **settings):
    """Start a `RigProcess` with its page on a free port, and return the address."""
    rig.settings |= {"web.enabled": True, "web.port": 0, "web.host": "127.0.0.1", **settings}
    rig.start()
    return wait_for(lambda: re.search(r"page is at (\S+)", rig.log), "the page")[1]


def ask(address, body=None, password=None):
    """The status and the content, which is parsed if it is JSON."""
    headers = {"Content-Type": "application/json"}
    if password:
        headers["Authorization"] = f"Basic {base64.b64encode(f'rig:{password}'.encode()).decode()}"
    data = None if body is None else json.dumps(body).encode()
    try:
        response = urlopen(Request(address, data, headers), timeout=90)
    except HTTPError as error:
        response = error
    with response:
        content, is_json = response.read(), "json" in response.headers["Content-Type"]
        return response.status, json.loads(content) if is_json else content
