"""Time-lapse germination scoring for petri dishes, from camera to MQTT."""

__version__ = "0.1.0"
