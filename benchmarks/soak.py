"""Kill the daemon at random moments, and check that nothing is lost, doubled or changed.

python -m benchmarks.soak [KILLS]
"""

import sys
import tempfile
from pathlib import Path

from support.broker import Mosquitto
from support.kills import assert_survives_kills


def main(kills):
    with tempfile.TemporaryDirectory() as name:
        broker = Mosquitto(Path(name, "broker"))
        broker.start()
        try:
            frames = assert_survives_kills(Path(name), broker, kills, seed=1)
        finally:
            broker.stop()
    print(f"{kills} kills: all {frames} frames saved once, published in order, same results")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 200)
