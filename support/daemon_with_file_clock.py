"""The daemon, with a clock that a test sets by writing a `Stamp` to a JSON file."""

import json
import signal
import sys
from pathlib import Path

from sproutwatch.config import load_config
from sproutwatch.daemon.service import Daemon
from sproutwatch.util.times import Stamp


class FileClock:
    def now(self):
        return Stamp(**json.loads(Path(sys.argv[2]).read_text()))


if __name__ == "__main__":
    daemon = Daemon(load_config(Path(sys.argv[1])), FileClock(), tick_s=0.03)
    signal.signal(signal.SIGTERM, lambda *_: daemon.stopping.set())
    daemon.run()
