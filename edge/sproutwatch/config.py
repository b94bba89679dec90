"""The rig's settings file. Every key has a default, and an unknown key is an error."""

import difflib
import os
import sys
from datetime import time
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SecretStr,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from sproutwatch.errors import SproutwatchError
from sproutwatch.experiment import Layout, Shape, parse_grid
from sproutwatch.util.times import find_zone, parse_duration_s

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

SYSTEM_CONFIG = Path("/etc/sproutwatch/config.toml")


def _from_text(parse: Any) -> BeforeValidator:
    def validate(value: object) -> object:
        try:
            return parse(str(value))
        except SproutwatchError as error:
            raise ValueError(str(error)) from None

    return BeforeValidator(validate)


def _beside_config(path: Path, info: ValidationInfo) -> Path:
    return (info.context or Path()) / path.expanduser()


Duration = Annotated[float, _from_text(parse_duration_s)]
Pair = Annotated[tuple[int, int], _from_text(parse_grid)]
ZoneName = Annotated[str, _from_text(lambda name: find_zone(name) and name)]
File = Annotated[Path, AfterValidator(_beside_config)]
Port = Annotated[int, Field(ge=1, le=65535)]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class _WithPassword(_Section):
    password: SecretStr | None = None
    password_file: File | None = None

    def _read_password(self, credential: str) -> str | None:
        """The password: from the settings, their file, or the systemd credential of this name."""
        if self.password is not None:
            return self.password.get_secret_value()
        path = self.password_file
        if folder := os.environ.get("CREDENTIALS_DIRECTORY"):
            path = Path(folder, credential) if Path(folder, credential).exists() else path
        return (path.read_text("utf-8").strip("\r\n") or None) if path else None


class CaptureConfig(_Section):
    interval_s: Duration = Field(1800.0, alias="interval")
    night: tuple[time, time] | None = None
    lamp_gpio: Annotated[int, Field(ge=0)] | None = None
    lamp_active_high: bool = True


class CameraConfig(_Section):
    backend: Literal["picamera2", "jetson", "usb", "folder", "simulated"] = "picamera2"
    path: File | None = None
    device: Annotated[int, Field(ge=0)] | str = 0
    size: tuple[Annotated[int, Field(gt=0)], Annotated[int, Field(gt=0)]] | None = None
    timeout_s: Duration = Field(60.0, alias="timeout")
    python: str = "/usr/bin/python3"
    seed: Annotated[int, Field(ge=0)] = 0

    @model_validator(mode="after")
    def _folder_needs_path(self) -> "CameraConfig":
        if self.backend == "folder" and self.path is None:
            raise ValueError('the folder camera needs path = "..."')
        return self


class DishesConfig(_Section):
    grid: Pair | None = None
    shape: Shape = "round"
    size_mm: Annotated[float, Field(gt=10, le=500)] | None = None

    @model_validator(mode="after")
    def _tray_needs_size(self) -> "DishesConfig":
        if self.shape == "tray" and self.size_mm is None:
            raise ValueError("a tray has no rim to give the scale, so it needs size_mm, its width")
        return self

    @property
    def layout(self) -> Layout:
        return Layout(self.grid, self.shape, self.size_mm or Layout.size_mm)


class ModelConfig(_Section):
    provider: Literal["auto", "cpu", "cuda", "tensorrt"] = "auto"
    threads: Annotated[int, Field(ge=0)] = 0


class MqttConfig(_WithPassword):
    host: Annotated[str, Field(min_length=1)] = "localhost"
    port: Port | None = None
    protocol: Annotated[Literal["5", "3.1.1"], BeforeValidator(str)] = "5"
    username: str | None = None
    tls: bool = False
    ca_file: File | None = None
    cert_file: File | None = None
    key_file: File | None = None
    discovery: bool = True

    @property
    def uses_tls(self) -> bool:
        return self.tls or bool(self.ca_file or self.cert_file)

    @property
    def address(self) -> tuple[str, int]:
        return self.host, self.port or (8883 if self.uses_tls else 1883)

    def read_password(self) -> str | None:
        return self._read_password("mqtt-password")


class SummaryConfig(_Section):
    at: time = time(5)


class StorageConfig(_Section):
    reserve_mb: Annotated[int, Field(ge=0)] = 300
    keep_days: Annotated[float, Field(gt=0)] | None = None


class WebConfig(_WithPassword):
    enabled: bool = True
    host: str | None = None
    port: Annotated[int, Field(ge=0, le=65535)] = 8624

    def read_password(self) -> str | None:
        return self._read_password("web-password")


class Config(_Section):
    # The name goes into topics, so it may hold nothing that MQTT or a path gives a meaning to.
    rig: Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$")] | None = None
    data_dir: File = Path("/var/lib/sproutwatch")
    timezone: ZoneName | None = None
    capture: CaptureConfig = Field(default_factory=CaptureConfig)  # type: ignore[arg-type]
    camera: CameraConfig = Field(default_factory=CameraConfig)  # type: ignore[arg-type]
    dishes: DishesConfig = Field(default_factory=DishesConfig)
    model: ModelConfig = Field(default_factory=ModelConfig)
    mqtt: MqttConfig = Field(default_factory=MqttConfig)
    summary: SummaryConfig = Field(default_factory=SummaryConfig)
    storage: StorageConfig = Field(default_factory=StorageConfig)
    web: WebConfig = Field(default_factory=WebConfig)


def load_config(path: Path | None) -> Config:
    """Read a settings file. With no path it is the installed service's, or else the defaults."""
    if path is None and not SYSTEM_CONFIG.exists():
        return Config()
    path = path or SYSTEM_CONFIG
    try:
        settings = tomllib.loads(path.read_text("utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise SproutwatchError(f"{path} is not valid TOML: {error}") from None
    return parse_config(settings, str(path), path.absolute().parent)


def parse_config(settings: dict[str, Any], source: str, folder: Path | None = None) -> Config:
    """Check settings that have been read. Relative paths start from `folder`."""
    try:
        return Config.model_validate(settings, context=folder)
    except ValidationError as error:
        # Never the value itself, which may be a password.
        problems = "; ".join(_explain(e["type"], e["loc"], e["msg"]) for e in error.errors())
        raise SproutwatchError(f"{source}: {problems}") from None


def _explain(kind: str, location: tuple, message: str) -> str:
    key = ".".join(map(str, location))
    if kind == "string_pattern_mismatch":
        return f"{key} may hold only letters, digits, - and _"
    if kind != "extra_forbidden":
        return f"{key}: {message.removeprefix('Value error, ')}"
    near = difflib.get_close_matches(key, list(setting_keys()), 1)
    return f"unknown setting {key}" + (f" (did you mean {near[0]}?)" if near else "")


def setting_keys() -> list[str]:
    keys = []
    for name, field in Config.model_fields.items():
        keys.append(name)
        inner = getattr(field.annotation, "model_fields", {})
        keys += [f"{name}.{item.alias or key}" for key, item in inner.items()]
    return keys
