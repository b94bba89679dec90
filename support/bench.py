"""A rig in this process: the daemon's own analysis, outbox and page, fed made-up detections."""

import json
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from sproutwatch.config import parse_config
from sproutwatch.daemon.context import Context
from sproutwatch.daemon.workers.analysis import AnalysisWorker
from sproutwatch.daemon.workers.model_runner import ModelRunner
from sproutwatch.demo.run import SteppedClock
from sproutwatch.experiments.lifecycle import start_experiment
from sproutwatch.results.builder import load_results
from sproutwatch.rig.ingest import save_frame
from sproutwatch.store import outbox
from sproutwatch.store.detections import StoredDetections, add_detections
from sproutwatch.store.experiments import find_experiment
from sproutwatch.util.images import encode_jpeg
from sproutwatch.vision.detections import Detections
from sproutwatch.vision.frame import DishDetections, FrameDetections
from sproutwatch.vision.quality import Quality
from sproutwatch.vision.rims import Rim
from sproutwatch.web.app import make_app
from sproutwatch.web.site import Site
from support.stores import START_S

API = "/api/experiments/latest"
GOOD, DARK = Quality(30, 200, 100, 2, 0), Quality(2, 10, 100, 2, 0)


@dataclass
class Dish:
    """Seeds at `places` from the dish's `centre`, whose radicles grow a pixel an hour."""

    centre: complex
    onsets_h: list
    seed_px: float = 34
    places: np.ndarray = field(default=None)

    def __post_init__(self):
        if self.places is None:
            rng = np.random.default_rng(round(abs(self.centre) + self.centre.imag))
            lattice = rng.permutation(np.mgrid[-150:151:75, -150:151:75].reshape(2, -1).T @ (1, 1j))
            places = lattice[: len(self.onsets_h)] + rng.uniform(-9, 9, (len(self.onsets_h), 2)) @ (
                1,
                1j,
            )
            self.places = places[np.argsort(places.imag)]

    def detected(self, cell, hour, hidden=(), turn_deg=0, quality=GOOD):
        shown = [index for index in range(len(self.places)) if index not in hidden]
        places = self.centre + self.places[shown] * np.exp(1j * np.radians(turn_deg))
        xy = np.c_[places.real, places.imag]
        boxes = np.c_[xy - self.seed_px / 2, xy + self.seed_px / 2]
        grown_h = hour - np.array([self.onsets_h[index] or np.inf for index in shown], float)
        chances = np.where(grown_h >= 0, 0.999, 0.001)
        seeds = Detections.from_labels(
            boxes, chances, boxes, np.maximum(grown_h + 3, 0) * (grown_h >= 0)
        )
        rim = Rim(self.centre.real, self.centre.imag, 300)
        return DishDetections(cell, rim, 1.0, quality, False, seeds)


@cache
def _grey_picture():
    return encode_jpeg(np.full((48, 64, 3), 90, np.uint8))


class Bench:
    """An experiment is running from the start. `events` and `states` are a subscriber's."""

    def __init__(self, folder, interval_h=1, **settings):
        stated = {"rig": "bench", "data_dir": folder, "capture": {"interval": f"{interval_h}h"}}
        self.config = parse_config(stated | {"model": {"threads": 1}} | settings, "test")
        self.clock, self.events, self.states = SteppedClock(START_S), [], {}
        self.context = Context(self.config, self.clock)
        self._runner = ModelRunner(self.context)
        self.restart()
        start_experiment(self.store, START_S, interval_h * 3600)

    def restart(self):
        self.context = Context(self.config, self.clock)
        self.store, self._analysis = self.context.store, AnalysisWorker(self.context, self._runner)
        self.client = make_app(Site(self.store, self.config)).test_client()

    def capture(self, hour, *dishes):
        def take(path):
            path.write_bytes(_grey_picture() + str(hour).encode())
            return {}

        self.clock.elapsed_s = hour * 3600
        frame = save_frame(self.store, self.clock.now(), 0, self.config.dishes.layout, take)
        add_detections(
            self.store, 1, StoredDetections(frame.id, FrameDetections(list(dishes)), "made-up")
        )
        self.publish()
        return frame

    def publish(self):
        while self._analysis.step():
            pass
        messages = outbox.next_messages(self.store, 10_000)
        for message in messages:
            *_, dish, kind = message.topic.split("/")
            if kind == "event":
                self.events.append(json.loads(message.payload))
            elif kind == "state" and message.payload:
                self.states[dish] = json.loads(message.payload)
            elif kind == "state":
                del self.states[dish]
        outbox.settle(self.store, [message.id for message in messages], {})

    def post(self, path, **body):
        response = self.client.post(API + path, json=body)
        assert response.status_code == 200, response.text
        self.publish()
        return response.json

    def results(self):
        return load_results(self.store, find_experiment(self.store))

    def replayed(self, *key):
        """The calls that stand, for a subscriber that knows seeds by these fields."""
        last = {tuple(e[name] for name in key): e for e in self.events if "seed" in e}
        hours = {k: (e["last_ungerminated_h"], e["germinated_h"]) for k, e in last.items()}
        return {k: interval for k, interval in hours.items() if interval[1] is not None}
