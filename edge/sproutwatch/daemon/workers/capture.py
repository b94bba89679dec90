"""Taking a picture in each slot. Nothing here waits for analysis or for the broker."""

import logging
import time
from pathlib import Path
from typing import Any

from sproutwatch.cameras.backends import make_camera
from sproutwatch.cameras.exposure import capture_locked
from sproutwatch.cameras.lamp import lamp_lit
from sproutwatch.cameras.protocol import CameraError
from sproutwatch.daemon.context import Context
from sproutwatch.errors import SproutwatchError
from sproutwatch.flags import AlertKind
from sproutwatch.rig.disk import keep_only_dishes, measure_disk
from sproutwatch.rig.ingest import adopt_orphans, save_frame
from sproutwatch.store.experiments import latest_experiment
from sproutwatch.store.frames import add_gap, last_frame
from sproutwatch.store.layouts import next_layout
from sproutwatch.store.state import ExposureLocks
from sproutwatch.util.times import Stamp

log = logging.getLogger(__name__)

# The pause after a failure doubles from this, up to a share of the slot.
_FIRST_RETRY_S, _MAX_RETRY_SHARE = 10, 0.25


class CaptureWorker:
    """Takes the pictures. Slots count from the last frame, on a clock that never jumps."""

    def __init__(self, context: Context) -> None:
        self._context, self._store, self._config = context, context.store, context.config
        self._interval_s = self._config.capture.interval_s
        self._layout = self._config.dishes.layout
        self.camera = make_camera(self._config, self._last_metadata)
        self._failures, self._first_try_s = 0, 0.0
        self._retry_at_s = -float("inf")
        self._may_have_orphans = True

    def wait_s(self, now: Stamp) -> float:
        """How long until the next capture is due."""
        since_s = self._since_slot_s(now)
        slot_s = 0 if since_s is None else self._interval_s - since_s
        return max(slot_s, self._retry_at_s - now.monotonic_s, 0)

    def step(self) -> bool:
        """Capture if it is time to. Returns whether there is a new frame."""
        if self._may_have_orphans:
            adopted = adopt_orphans(self._store, self._layout)
            self._may_have_orphans = False
            if adopted:
                log.info("adopted %d saved pictures that had no record", len(adopted))
                return True
        now = self._context.clock.now()
        if self.wait_s(now) > 0:
            return False
        since_s = self._since_slot_s(now)
        late_s = (since_s or 0) % self._interval_s
        if not self._failures:
            self._first_try_s = now.monotonic_s
        self._may_have_orphans = True  # until the row is known to be committed
        try:
            frame = save_frame(self._store, now, late_s, self._layout, self._take)
        except (SproutwatchError, OSError) as error:
            # With no frame to count from, slots count from the first attempt.
            waited_s = now.monotonic_s - self._first_try_s if since_s is None else since_s
            late_s = waited_s % self._interval_s
            self._fail(now, late_s, getattr(error, "strerror", None) or str(error))
            return False
        self._may_have_orphans, self._failures = False, 0
        log.info("saved frame %d", frame.id)
        lamp_problem = frame.camera.get("lamp_problem")
        alerts = {AlertKind.LAMP_FAILED: lamp_problem} if lamp_problem else {}
        self._context.set_alerts("camera", alerts)
        self._context.status_changed.set()
        return True

    def _since_slot_s(self, now: Stamp) -> float | None:
        """Time since the last frame's slot, or None where a new grid of slots begins now."""
        frame, experiment = last_frame(self._store), latest_experiment(self._store)
        if frame is None or (
            experiment and experiment.running and experiment.first_frame > frame.id
        ):
            return None
        # After a power cut the wall clock may have stood still, and only looks right.
        trusted = now.boot_id == frame.stamp.boot_id or (now.synced and frame.stamp.synced)
        since_s = now.since(frame.stamp)
        return since_s + frame.late_s if trusted and since_s >= 0 else None

    def _take(self, path: Path) -> dict[str, Any]:
        disk = measure_disk(self._store.folder, self._store, self._config)
        if disk.full:
            raise SproutwatchError("the disk is full; free space with `sproutwatch prune`")
        started_s = time.monotonic()
        with lamp_lit(self._config) as lamp_problem:
            metadata = self._expose(path)
        if lamp_problem:
            metadata["lamp_problem"] = lamp_problem
        elif self._config.capture.lamp_gpio is not None:
            metadata["lamp_on_s"] = round(time.monotonic() - started_s, 1)
        if not path.exists():
            raise CameraError("the camera gave no picture")
        if disk.nearly_full and keep_only_dishes(path, next_layout(self._store, self._layout)):
            metadata["only_dishes"] = True
        return metadata

    def _expose(self, path: Path) -> dict[str, Any]:
        experiment = latest_experiment(self._store)
        if experiment is None or not experiment.running:
            return self.camera.capture(path, None)
        kept, backend = ExposureLocks.read(self._store), self._config.camera.backend
        before = kept.locks if (kept.experiment, kept.backend) == (experiment.id, backend) else []
        metadata, locks = capture_locked(self.camera, path, before)
        if locks != before:
            ExposureLocks.update(
                self._store, experiment=experiment.id, backend=backend, locks=locks
            )
        return metadata

    def _fail(self, now: Stamp, late_s: float, cause: str) -> None:
        """Try again within the slot, ever less often; a slot that runs out becomes a gap."""
        self._failures += 1
        after_s = self._context.clock.now().monotonic_s
        doubled_s = _FIRST_RETRY_S * 2 ** min(self._failures - 1, 10)
        pause_s = min(doubled_s, _MAX_RETRY_SHARE * self._interval_s)
        slot_end_s = now.monotonic_s - late_s + self._interval_s
        self._retry_at_s = min(after_s + pause_s, slot_end_s)
        next_s = max(self._retry_at_s - after_s, 0)
        log.warning("capture failed: %s; next try in %.0f s", cause, next_s)
        if self._retry_at_s == slot_end_s:
            add_gap(self._store, now.wall_s, cause)
        if self._failures > 1:
            self._context.set_alerts(
                "camera", {AlertKind.CAPTURE_FAILED: f"No picture could be taken: {cause}"}
            )

    def _last_metadata(self) -> dict[str, Any]:
        frame = last_frame(self._store)
        return frame.camera if frame else {}
