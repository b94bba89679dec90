"""Keep a lamp on until standard input closes, a signal comes, or the time is up.

Standard input closes however the daemon ends, so even a killed daemon leaves the lamp off.
Arguments: GPIO number, 1 if the lamp is on when the pin is high, and the most seconds.
"""

import select
import signal
import sys


def main(pin: int, active_high: bool, most_s: float) -> None:
    from gpiozero import OutputDevice

    for request in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(request, lambda *_: sys.exit())
    lamp = OutputDevice(pin, active_high=active_high)
    try:
        lamp.on()
        print("on", flush=True)
        select.select([sys.stdin], [], [], most_s)
    finally:
        lamp.off()
        lamp.close()


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2] == "1", float(sys.argv[3]))
