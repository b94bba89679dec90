"""Checks of everything that the daemon depends on."""

import os
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from sproutwatch.cameras.backends import BACKENDS, make_camera
from sproutwatch.cameras.lamp import lamp_lit
from sproutwatch.config import Config
from sproutwatch.daemon.clock import SystemClock
from sproutwatch.daemon.workers.health import disk_alerts
from sproutwatch.errors import SproutwatchError
from sproutwatch.mqtt.connection import Connection, with_broker
from sproutwatch.mqtt.topics import Topics
from sproutwatch.rig.disk import measure_disk
from sproutwatch.rig.installed_models import installed_model
from sproutwatch.store.database import DATABASE_NAME, Store
from sproutwatch.store.layouts import next_layout
from sproutwatch.store.state import Folder
from sproutwatch.util.images import read_rgb
from sproutwatch.util.times import iso_utc
from sproutwatch.vision.dishes import find_dishes
from sproutwatch.vision.model import Model


class Finding(NamedTuple):
    """The outcome of one check. `remedy` is None if all is well."""

    subject: str
    text: str
    remedy: str | None


def examine(config: Config) -> Iterator[Finding]:
    checks: list[tuple[str, Callable[[Config], str], str]] = [
        ("camera", _camera, BACKENDS[config.camera.backend].remedy),
        ("model", _model, 'go back with `sproutwatch model revert`, or set model.provider = "cpu"'),
        ("broker", _broker, "check that it runs, and the address, account and TLS under [mqtt]"),
        (
            "clock",
            _clock,
            "connect to a network and `timedatectl set-ntp true`, or fit a clock battery",
        ),
        ("disk", _disk, "run as the service's user or with sudo; prune, or set another data_dir"),
    ]
    for subject, check, remedy in checks:
        try:
            yield Finding(subject, check(config), None)
        except (SproutwatchError, OSError) as error:
            yield Finding(subject, str(error), remedy)


def _existing_store(config: Config) -> Store | None:
    return Store(config.data_dir) if (config.data_dir / DATABASE_NAME).exists() else None


def _camera(config: Config) -> str:
    with tempfile.TemporaryDirectory() as folder, lamp_lit(config) as lamp_problem:
        if lamp_problem:
            raise SproutwatchError(f"{lamp_problem}; check capture.lamp_gpio and python3-gpiozero")
        make_camera(config).capture(Path(folder, "test.jpg"), None)
        rgb = read_rgb(Path(folder, "test.jpg"))
    layout, store = config.dishes.layout, _existing_store(config)
    layout = next_layout(store, layout) if store else layout
    dishes = " ".join(find_dishes(rgb, layout)) or "none"
    return f"{config.camera.backend}, {rgb.shape[1]}×{rgb.shape[0]}; dishes in view: {dishes}"


def _model(config: Config) -> str:
    store = _existing_store(config)
    model = Model(
        installed_model(store) if store else None, config.model.threads, config.model.provider
    )
    model.warm_up()
    if model.provider_problem:
        raise SproutwatchError(model.provider_problem)
    return f"{model.id} on {model.provider}"


def _broker(config: Config) -> str:
    store = _existing_store(config)
    topics = Topics(config.rig or (store and Folder.read(store).rig) or "unnamed")
    connection = Connection(with_broker(config.mqtt, None))
    reason = connection.verdict(connection.send(f"{topics.prefix}doctor", b"", retain=False))
    connection.close()
    if reason:
        raise SproutwatchError(f"{connection.name} refuses {topics.prefix}#: {reason}")
    return f"{connection.name} accepts {topics.prefix}#"


def _clock(config: Config) -> str:
    now = SystemClock().now()
    if not now.synced:
        raise SproutwatchError(f"it says {iso_utc(now.wall_s)}, but is not synchronised")
    return f"synchronised, {iso_utc(now.wall_s)}"


def _disk(config: Config) -> str:
    store = _existing_store(config)
    folder = next(path for path in (config.data_dir, *config.data_dir.parents) if path.exists())
    if not os.access(folder, os.W_OK):
        raise SproutwatchError(f"{folder} cannot be written by this user")
    if store and (verdict := store.damage()):
        raise SproutwatchError(f"{store.path} is damaged ({verdict}); restore a backup")
    disk = measure_disk(folder, store, config)
    if alerts := disk_alerts(disk):
        raise SproutwatchError("; ".join(alerts.values()))
    return f"{disk.free_bytes // 10**6} MB free in {folder}, for {disk.days_left:.0f} days"
