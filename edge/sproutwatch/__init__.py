"""Time-lapse germination scoring for petri dishes, from camera to MQTT.

The names in `__all__` are the public API. Each is imported when it is first used, so that the
command starts quickly.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_MODULES = {
    "DishOnsets": "germination.replicates",
    "SeedOnset": "germination.survival",
    "SproutwatchError": "errors",
    "Study": "reports.study",
    "compute_indices": "germination.indices",
    "export": "reports.exports",
    "gather_summaries": "reports.study",
    "measure_seeds": "vision.morphology",
    "summarise_treatments": "germination.treatments",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
