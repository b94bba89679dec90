"""The status message, and the alerts about disk, clock and broker."""

import time

from sproutwatch import __version__
from sproutwatch.daemon.alerts import is_night
from sproutwatch.daemon.context import Context
from sproutwatch.daemon.workers.capture import CaptureWorker
from sproutwatch.daemon.workers.model_runner import ModelRunner
from sproutwatch.flags import AlertKind
from sproutwatch.mqtt.discovery import sync_discovery
from sproutwatch.mqtt.payloads import DiskStatus, ExperimentStatus, OpenAlert, Status
from sproutwatch.mqtt.publisher import Publisher
from sproutwatch.rig.disk import Disk, measure_disk
from sproutwatch.store import outbox
from sproutwatch.store.alerts import Alerts, open_alerts
from sproutwatch.store.experiments import latest_experiment
from sproutwatch.store.frames import list_frames, next_frame_id
from sproutwatch.store.state import Cursor
from sproutwatch.util.times import Stamp, iso_utc

_WARNING_DAYS = 7
# A capture that is on time sends the status before this is up.
_OVERDUE_INTERVALS = 1.1


class HealthWorker:
    """Publishes the rig's status, and keeps Home Assistant's list of dishes in step."""

    def __init__(
        self,
        context: Context,
        capturer: CaptureWorker,
        runner: ModelRunner,
        publisher: Publisher,
    ) -> None:
        self._context, self._store, self._config = context, context.store, context.config
        self._capturer, self._runner = capturer, runner
        self._publisher = publisher
        self._interval_s = self._config.capture.interval_s
        self._reported_s = -float("inf")

    def step(self) -> bool:
        self._context.set_alerts("broker", self._broker_alerts())
        now = self._context.clock.now()
        # Even a rig that cannot capture says so in every slot.
        overdue = now.monotonic_s - self._reported_s > _OVERDUE_INTERVALS * self._interval_s
        if self._context.status_changed.is_set() or overdue:
            disk = measure_disk(self._store.folder, self._store, self._config)
            self._context.set_alerts("system", disk_alerts(disk) | self._clock_alerts(now))
            self._context.status_changed.clear()
            status = self._status(now, disk).encode()
            outbox.enqueue(
                self._store, self._context.topics.status, status, retain=True, supersede=True
            )
            self._sync_discovery()
            self._reported_s = now.monotonic_s
        return False

    def _status(self, now: Stamp, disk: Disk) -> Status:
        frames, model = next_frame_id(self._store) - 1, self._runner.model
        cursor, experiment = Cursor.read(self._store), latest_experiment(self._store)
        analysed, good_s = cursor.frame, cursor.last_good_frame_s
        latest = list_frames(self._store, analysed, analysed)
        described = None
        if experiment:
            last = frames if experiment.last_frame is None else experiment.last_frame
            captures = last - experiment.first_frame + 1
            described = ExperimentStatus(
                id=experiment.id,
                name=experiment.name,
                running=experiment.running,
                captures=captures,
            )
        return Status(
            rig=self._context.topics.rig,
            at=iso_utc(now.wall_s),
            version=__version__,
            interval_s=self._interval_s,
            experiment=described,
            last_good_frame_at=None if good_s is None else iso_utc(good_s),
            night=any(is_night(self._context, frame) for frame in latest),
            next_capture_at=iso_utc(now.wall_s + self._capturer.wait_s(now)),
            frames_waiting=frames - analysed,
            disk=DiskStatus(free_mb=disk.free_bytes // 10**6, days_left=round(disk.days_left, 1)),
            provider=model.provider if model else None,
            model=model.id if model else None,
            clock_synced=now.synced,
            alerts=[
                OpenAlert(kind=alert.kind, message=alert.message, opened_at=iso_utc(alert.opened_s))
                for alert in open_alerts(self._store)
            ],
        )

    def _sync_discovery(self) -> None:
        with self._store.transaction():
            experiment, cursor = latest_experiment(self._store), Cursor.read(self._store)
            settled = not experiment or (
                cursor.experiment == experiment.id and cursor.frame >= experiment.first_frame
            )
            sync_discovery(self._store, self._context.topics, self._config.mqtt.discovery, settled)

    def _broker_alerts(self) -> Alerts:
        alerts = dict(self._publisher.alerts)
        if parked := outbox.parked_reasons(self._store):
            causes = "; ".join(f"{topic}: {reason}" for reason, topic in parked.items())
            alerts[AlertKind.MESSAGES_PARKED] = (
                f"The broker refuses some messages ({causes}). They are kept, and are sent again "
                "when the service restarts"
            )
        seen_s = self._publisher.namesake_seen_s
        if seen_s is not None and time.monotonic() - seen_s < max(3 * self._interval_s, 60):
            alerts[AlertKind.RIG_NAME_TAKEN] = (
                f"Another rig also publishes as {self._context.topics.rig}; rename one of them"
            )
        return alerts

    def _clock_alerts(self, now: Stamp) -> Alerts:
        # A board takes a minute after boot to synchronise, which is nothing to tell anyone.
        recent = list_frames(self._store, next_frame_id(self._store) - 2)
        if now.synced or sum(not frame.stamp.synced for frame in recent) < 2:
            return {}
        text = "The clock is not synchronised; frames are re-dated once it is"
        return {AlertKind.CLOCK_UNSYNCED: text}


def disk_alerts(disk: Disk) -> Alerts:
    if disk.full:
        kind, state = AlertKind.DISK_FULL, "is full and no pictures are saved"
    elif disk.nearly_full:
        kind, state = AlertKind.DISK_LOW, "is nearly full and only the dishes are saved"
    elif disk.days_left < _WARNING_DAYS:
        kind, state = AlertKind.DISK_LOW, f"holds {disk.days_left:.0f} more days of pictures"
    else:
        return {}
    return {kind: f"The disk {state}; free space with `sproutwatch prune`"}
