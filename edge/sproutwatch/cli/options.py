"""Options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from sproutwatch.config import MqttConfig
    from sproutwatch.store.database import Store

ConfigFile = Annotated[
    Path | None,
    typer.Option("--config", help="The rig's settings. Default: /etc/sproutwatch/config.toml."),
]
DataDir = Annotated[
    Path | None,
    typer.Option("--data", help="A rig's data folder, or one that `analyze` wrote, instead."),
]
ExperimentKey = Annotated[
    str | None, typer.Option("--experiment", help="An id or a name. Default: the latest.")
]
ModelFile = Annotated[
    Path | None, typer.Option("--model", help="An ONNX model instead of the shipped one.")
]
Broker = Annotated[
    str | None,
    typer.Option(
        "--broker",
        help="HOST[:PORT] or mqtt[s]://[USER@]HOST[:PORT], instead of the settings' broker. "
        "The password is read from SPROUTWATCH_MQTT_PASSWORD.",
    ),
]
Timezone = Annotated[
    str | None, typer.Option(help="Zone of times that state none. Default: this computer's.")
]


def open_store(config_file: Path | None, data: Path | None) -> "Store":
    from sproutwatch.store.database import Store

    if data is None:
        from sproutwatch.config import load_config

        data = load_config(config_file).data_dir
    return Store(data)


def broker_settings(config_file: Path | None, broker: str | None) -> "MqttConfig":
    from sproutwatch.config import load_config
    from sproutwatch.mqtt.connection import with_broker

    # A laptop names the broker and has no settings; a rig's own file may not be readable.
    base = load_config(config_file).mqtt if config_file or not broker else None
    return with_broker(base, broker)
