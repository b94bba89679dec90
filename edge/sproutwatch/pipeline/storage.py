"""Disk space: how much is left, making do with less, pruning and backing up."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from sproutwatch.config import Config
from sproutwatch.errors import SproutwatchError
from sproutwatch.experiment import Experiment, Layout
from sproutwatch.files import atomic_path, write_atomically
from sproutwatch.images import encode_jpeg, read_rgb
from sproutwatch.pipeline.timeline import date_stamps
from sproutwatch.store.database import DATABASE_NAME, Store
from sproutwatch.store.experiments import list_experiments
from sproutwatch.store.frames import Frame, list_frames, read_frame
from sproutwatch.store.looks import last_looked_frame
from sproutwatch.vision.dishes import find_dishes

_USUAL_FRAME_BYTES = 4e6
_CROPS_QUALITY = 80


@dataclass(frozen=True)
class Disk:
    """The reserve is for the database: pictures stop at it, and shrink at three times it."""

    free_bytes: int
    reserve_bytes: float
    days_left: float

    @property
    def full(self) -> bool:
        return self.free_bytes <= self.reserve_bytes

    @property
    def nearly_full(self) -> bool:
        return self.free_bytes <= 3 * self.reserve_bytes


def measure_disk(folder: Path, store: Store | None, config: Config) -> Disk:
    recent = "SELECT avg(size_bytes) FROM (SELECT size_bytes FROM frames ORDER BY id DESC LIMIT 48)"
    frame_bytes = (store.value(recent) if store else None) or _USUAL_FRAME_BYTES
    bytes_a_day = frame_bytes * 86400 / config.capture.interval_s
    free_bytes, reserve_bytes = shutil.disk_usage(folder).free, config.storage.reserve_mb * 1e6
    return Disk(free_bytes, reserve_bytes, max(free_bytes - reserve_bytes, 0) / bytes_a_day)


def keep_only_dishes(path: Path, layout: Layout) -> bool:
    """Blank all but the dishes and compress harder. They stay in place, so analysis is as ever."""
    try:
        rgb = read_rgb(path)
        outlines = find_dishes(rgb, layout).values()
    except SproutwatchError:
        return False
    kept = np.full(rgb.shape[:2], layout.shape != "round" or not outlines, np.uint8)
    for outline in outlines:
        cv2.circle(
            kept, (round(outline.x), round(outline.y)), round(1.15 * outline.radius_px), 1, -1
        )
    content = encode_jpeg(cv2.copyTo(rgb, kept, np.full_like(rgb, 128)), _CROPS_QUALITY)
    if smaller := len(content) < path.stat().st_size:
        path.write_bytes(content)
    return smaller


def prunable_frames(
    store: Store, before_s: float | None = None, experiment: Experiment | None = None
) -> list[Frame]:
    """The pictures taken before a time, or those of one experiment, that may be deleted.

    Never those of a running experiment or not yet analysed, nor an experiment's last, which its
    report shows. A picture is old only if a synchronised clock says so of it or of a later one.
    """
    if store.setting("recording"):
        raise SproutwatchError(
            f"{store.folder} points at your own pictures, and never deletes them"
        )
    frames, experiments = list_frames(store, last=last_looked_frame(store)), list_experiments(store)
    if before_s is not None:
        moments = date_stamps([frame.stamp for frame in frames], 1)
        old = [at for at, moment in enumerate(moments) if moment.sure and moment.at_s < before_s]
        frames = frames[: max(old, default=-1) + 1]
    spared = [e for e in experiments if e.running or (experiment and e.id != experiment.id)]
    lasts = {e.last_frame for e in experiments}
    return [
        frame
        for frame in frames
        if not (frame.pruned or frame.id in lasts or any(e.holds(frame.id) for e in spared))
        and (experiment is None or experiment.holds(frame.id))
    ]


def prune(store: Store, frames: list[Frame]) -> None:
    """Delete pictures. What the model saw in them stays, and with it every result."""
    for frame in frames:  # files first, since a full disk may have no room for the commit
        (store.folder / frame.path).unlink(missing_ok=True)
    with store.transaction():
        for frame in frames:
            store.execute("UPDATE frames SET pruned = 1 WHERE id = ?", frame.id)


def back_up(store: Store, target: Path) -> tuple[int, list[str]]:
    """Copy a live rig into a data folder of its own. Returns the pictures copied, and problems.

    The database goes in last, so an interrupted backup leaves the earlier one whole.
    """
    if target.resolve().is_relative_to(store.folder.resolve()):
        raise SproutwatchError(f"{target} is inside the data folder; choose another disk")
    if (target / DATABASE_NAME).exists() and not _is_earlier_copy(Store(target), store):
        raise SproutwatchError(f"{target} holds other data, or newer; choose another folder")
    copied, problems = 0, []
    with atomic_path(target / DATABASE_NAME) as partial:
        store.copy_to(partial)
        for frame in list_frames(store):
            if not frame.pruned and not (target / frame.path).exists():
                try:
                    write_atomically(target / frame.path, read_frame(store, frame))
                    copied += 1
                except SproutwatchError as error:
                    problems.append(str(error))
        for name in ("summaries", "models"):
            if (store.folder / name).is_dir():
                unfinished = shutil.ignore_patterns(".partial-*")
                shutil.copytree(
                    store.folder / name, target / name, ignore=unfinished, dirs_exist_ok=True
                )
    return copied, problems


def _is_earlier_copy(copy: Store, store: Store) -> bool:
    sql = "SELECT id, sha256 FROM frames"
    return set(copy.rows(sql)) <= set(store.rows(sql))
