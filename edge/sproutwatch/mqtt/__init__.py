"""Publishing a rig over MQTT, and reading rigs from a broker."""
