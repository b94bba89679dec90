"""Makes gpiozero's own mock pins write down each change of level."""

import os

if os.environ.get("GPIOZERO_PIN_FACTORY") == "mock":
    import sensor
    from gpiozero.pins.mock import MockPin

    _change_state = MockPin._change_state

    def _change_and_record(pin, value):
        changed = _change_state(pin, value)
        if changed:
            sensor.record("pin", [pin.info.name, int(value)])
        return changed

    MockPin._change_state = _change_and_record
