"""The page as the daemon's child. Its argument is a listening socket; settings come on stdin."""

import logging
import os
import pickle
import socket
import sys
import threading

_NICENESS = 5


def main() -> None:
    config, password = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_end_with_daemon, daemon=True).start()
    os.nice(_NICENESS)
    logging.basicConfig(level=logging.WARNING, format="%(levelname)s page: %(message)s")
    from sproutwatch.store.database import Store
    from sproutwatch.web.app import make_server
    from sproutwatch.web.site import Site

    site = Site(Store(config.data_dir), config)
    server = make_server(site, socket.socket(fileno=int(sys.argv[1])), password)
    print("ready", flush=True)
    server.run()


def _end_with_daemon() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)  # SQLite rolls back whatever was half written


if __name__ == "__main__":
    main()
