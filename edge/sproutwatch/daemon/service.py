"""The daemon: its workers, and the loop that watches over them."""

import logging
import math
import threading
import time
from datetime import datetime, timedelta, timezone
from pathlib import Path

from apscheduler.schedulers.background import BackgroundScheduler

from sproutwatch.config import Config
from sproutwatch.daemon.clock import Clock
from sproutwatch.daemon.context import Context
from sproutwatch.daemon.systemd import notify, watchdog_period_s
from sproutwatch.daemon.worker import Worker
from sproutwatch.daemon.workers.analysis import AnalysisWorker
from sproutwatch.daemon.workers.capture import CaptureWorker
from sproutwatch.daemon.workers.health import HealthWorker
from sproutwatch.daemon.workers.model_runner import ModelRunner
from sproutwatch.daemon.workers.page import PageWorker
from sproutwatch.daemon.workers.preview import MAX_PICTURES_A_CAPTURE, PreviewWorker
from sproutwatch.daemon.workers.retention import RetentionWorker
from sproutwatch.daemon.workers.summary import MAX_SUMMARY_S, SummaryWorker
from sproutwatch.errors import SproutwatchError
from sproutwatch.mqtt.publisher import Publisher
from sproutwatch.mqtt.topics import Topics
from sproutwatch.store import outbox
from sproutwatch.store.lock import hold_daemon_lock
from sproutwatch.store.state import Folder
from sproutwatch.util.memory import return_large_blocks

log = logging.getLogger(__name__)

# Building a TensorRT engine, or replaying weeks of frames on a small board, takes minutes.
_MAX_ANALYSIS_S = 900
# Beyond its pictures, a capture may wait for the lamp and for the database.
_CAPTURE_EXTRA_S = 120
_STOP_S = 10


class Daemon:
    """The service. It runs until `stopping` is set, and reads its clock every `tick_s` seconds."""

    def __init__(
        self,
        config: Config,
        clock: Clock,
        model_path: Path | None = None,
        tick_s: float | None = None,
    ) -> None:
        self._lock = hold_daemon_lock(config.data_dir)
        if config.camera.backend != "simulated":  # drawing frames needs its blocks again at once
            return_large_blocks()
        self.context = context = Context(config, clock)
        self._claim_store()
        self.stopping = threading.Event()
        self._tick_s = tick_s or min(max(config.capture.interval_s / 10, 0.05), 1.0)
        self.capturer, runner = CaptureWorker(context), ModelRunner(context, model_path)
        self.page, self._previewer = PageWorker(config), PreviewWorker(context, self.capturer)
        self._publisher = Publisher(context.store, config.mqtt, context.topics)
        health = HealthWorker(context, self.capturer, runner, self._publisher)
        max_capture_s = MAX_PICTURES_A_CAPTURE * config.camera.timeout_s + _CAPTURE_EXTRA_S
        self._capture = Worker("capture", context, self._use_camera, max_capture_s)
        self._analysis = Worker(
            "analysis", context, AnalysisWorker(context, runner).step, _MAX_ANALYSIS_S
        )
        self._status = Worker("status", context, health.step, _MAX_ANALYSIS_S)
        self._workers = [
            self._analysis,
            Worker("publishing", context, self._publish, _MAX_ANALYSIS_S),
            Worker("summary", context, SummaryWorker(context).step, MAX_SUMMARY_S),
            Worker("page", context, self.page.step, math.inf),  # never a reason to restart the rig
            Worker("pruning", context, RetentionWorker(context).step, _MAX_ANALYSIS_S),
            self._status,
        ]

    def run(self) -> None:
        scheduler = self._start_scheduler()
        threads = [
            threading.Thread(
                target=w.run, args=(self.stopping, self._tick_s), name=w.name, daemon=True
            )
            for w in self._workers
        ]
        for thread in threads:
            thread.start()
        log.info(
            "rig %s is running, with its data in %s",
            self.context.topics.rig,
            self.context.store.folder,
        )
        notify("READY=1")
        try:
            self._supervise(scheduler)
        finally:
            notify("STOPPING=1")
            self.stopping.set()
            self.page.close()
            scheduler.shutdown()  # lets a capture in hand finish
            self._finish(threads)

    def _claim_store(self) -> None:
        store, topics = self.context.store, self.context.topics
        if (folder := Folder.read(store)).recording:
            raise SproutwatchError(
                f"{store.folder} was written by `analyze`; choose another data_dir"
            )
        with store.transaction():
            if folder.rig not in ("", topics.rig):
                outbox.rename_topics(store, Topics(folder.rig).prefix, topics.prefix)
            Folder.update(store, rig=topics.rig)

    def _start_scheduler(self) -> BackgroundScheduler:
        """Start APScheduler. It only wakes the capturer, which knows its own slots."""
        # It would warn of every wake-up that it skips while a capture is in hand.
        logging.getLogger("apscheduler").setLevel(logging.ERROR)
        scheduler = BackgroundScheduler(timezone=timezone.utc)
        scheduler.add_job(
            self._wake_capturer,
            "interval",
            seconds=self._tick_s,
            next_run_time=datetime.now(timezone.utc),
            misfire_grace_time=None,
        )
        scheduler.start()
        return scheduler

    def _use_camera(self) -> bool:
        captured = self.capturer.step()
        self._previewer.step(captured)
        return captured

    def _wake_capturer(self) -> None:
        if self._capture.step_once():
            self._analysis.wake.set()

    def _publish(self) -> bool:
        self._publisher.step(self.stopping)
        return True  # it does its own waiting, on the socket

    def _supervise(self, scheduler: BackgroundScheduler) -> None:
        while not self.stopping.wait(min(watchdog_period_s(), 5 * self._tick_s)):
            now = datetime.now(timezone.utc)
            for job in scheduler.get_jobs():
                # APScheduler's due times are wall-clock: set back an hour, it would sleep an hour.
                if job.next_run_time > now + timedelta(seconds=2 * self._tick_s):
                    job.modify(next_run_time=now)
            if hung := [worker.name for worker in (self._capture, *self._workers) if worker.hung]:
                log.error("%s has hung, so the watchdog is no longer fed", " and ".join(hung))
            else:
                notify("WATCHDOG=1")

    def _finish(self, threads: list[threading.Thread]) -> None:
        deadline_s = time.monotonic() + _STOP_S
        for worker in self._workers:
            worker.wake.set()
        for thread in threads:
            thread.join(max(deadline_s - time.monotonic(), 0))
        if not any(thread.is_alive() for thread in threads if thread.name == "publishing"):
            self._status.step_once()
            self._publisher.finish()
        self._lock.close()
