"""Deleting the pictures that are older than `storage.keep_days`."""

import math

from sproutwatch.daemon.context import Context
from sproutwatch.rig.prune import prunable_frames, prune
from sproutwatch.util.times import HOUR_S

_EVERY_H = 6


class RetentionWorker:
    def __init__(self, context: Context) -> None:
        self._context, self._pruned_s = context, -math.inf

    def step(self) -> None:
        store, now = self._context.store, self._context.clock.now()
        keep_days = self._context.config.storage.keep_days
        if keep_days and now.synced and now.monotonic_s - self._pruned_s > _EVERY_H * HOUR_S:
            prune(store, prunable_frames(store, now.wall_s - keep_days * 24 * HOUR_S))
            self._pruned_s = now.monotonic_s
