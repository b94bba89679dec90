"""Keeping the rig's page running, in a process that can neither stall nor crash capturing."""

import logging
import os
import pickle
import socket
import subprocess
import sys
import threading

from sproutwatch.config import Config
from sproutwatch.errors import SproutwatchError
from sproutwatch.web.listening import open_socket, page_address

log = logging.getLogger(__name__)


class PageWorker:
    """Keeps the page's process running.

    The daemon holds the socket, so that visitors wait while the child is started again. The child
    ends when its standard input closes, as it does however the daemon ends.
    """

    def __init__(self, config: Config) -> None:
        self._config, self._lock, self._closed = config, threading.Lock(), False
        self._socket: socket.socket | None = None
        self._password: str | None = None
        self._child: subprocess.Popen | None = None

    def listen(self) -> str:
        """Take the port if that is yet to do, and return the page's address."""
        if self._socket is None:
            self._password = self._config.web.read_password()
            self._socket = open_socket(self._config.web, self._password)
            log.info("the rig's page is at %s", page_address(self._socket))
        return page_address(self._socket)

    def step(self) -> bool:
        with self._lock:
            if self._closed or not self._config.web.enabled or self._is_running():
                return False
            self.listen()
            child = self._child = self._start()
        assert child.stdout is not None
        if not child.stdout.readline() and not self._closed:
            raise SproutwatchError(f"its process ended with status {child.wait()}; see the log")
        return False

    def close(self) -> None:
        with self._lock:
            self._closed = True
            if self._child:
                self._child.kill()
                self._child.wait()
            if self._socket:
                self._socket.close()

    def _is_running(self) -> bool:
        if self._child and self._child.poll() is not None:
            log.warning("the page's process ended with status %d", self._child.returncode)
            self._child = None
        return self._child is not None

    def _start(self) -> subprocess.Popen:
        assert self._socket is not None
        descriptor, pipe = self._socket.fileno(), subprocess.PIPE
        child = subprocess.Popen(
            [sys.executable, "-m", "sproutwatch.web", str(descriptor)],
            stdin=pipe,
            stdout=pipe,
            bufsize=0,
            # Or glibc keeps a frame's worth of freed memory for each of the server's threads.
            env=os.environ | {"MALLOC_ARENA_MAX": "1"},
            pass_fds=[descriptor],
            start_new_session=True,  # Ctrl-C is for the daemon
        )
        assert child.stdin is not None
        # Through the pipe, because anyone can read a command line.
        child.stdin.write(pickle.dumps((self._config, self._password)))
        return child
