"""An annotated time-lapse of all dishes. It runs at an even pace, so a gap shows as one."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import median_low

import cv2
import numpy as np

from sproutwatch.errors import SproutwatchError
from sproutwatch.reports.figures.overlays import annotate_dish
from sproutwatch.reports.figures.pictures import read_capture
from sproutwatch.results.model import DishResult, Results
from sproutwatch.store.database import Store
from sproutwatch.tracking.dish_track import DishFrame
from sproutwatch.util.times import HOUR_S

MAX_STEPS = 720
_MAX_WH = (1920, 1440)
_LARGEST_TILE_PX = 624
_SHORTEST_S = 8


class _Tile:
    """One dish. Where there is no usable picture it keeps the last one, dimmed, and says why."""

    def __init__(self, dish: DishResult, results: Results, side_px: int) -> None:
        self.dish, self.side_px = dish, side_px
        times_s = np.array([results.captures[dish_frame.frame].at_s for dish_frame in dish.frames])
        series = results.captures[dish.frames[0].frame].frame.series
        self.start_s = next(c.at_s for c in results.captures.values() if c.frame.series == series)
        self.elapsed_s = times_s - self.start_s
        self.shown_frame, self.problem = 0, "not loaded yet"
        self.picture = np.zeros((side_px, side_px, 3), np.uint8)

    def due(self, elapsed_s: float, step_s: float) -> DishFrame | None:
        """The visit that this step shows, if it has one."""
        index = int(np.searchsorted(self.elapsed_s, elapsed_s + step_s / 2)) - 1
        if index >= 0 and self.elapsed_s[index] < elapsed_s - 1.5 * step_s:
            self.problem = "no picture"
        elif index >= 0 and (flaw := self.dish.frames[index].flaw):
            self.problem = flaw.text
        elif index >= 0 and self.dish.frames[index].frame != self.shown_frame:
            return self.dish.frames[index]
        return None

    def show(self, rgb: np.ndarray | str, dish_frame: DishFrame) -> None:
        self.problem = "picture not available" if isinstance(rgb, str) else ""
        if not isinstance(rgb, str):
            self.picture = annotate_dish(rgb, self.dish, dish_frame, self.side_px)
            self.shown_frame = dish_frame.frame

    def draw(self, cell: np.ndarray, elapsed_s: float) -> None:
        dish, side_px = self.dish, self.side_px
        caption_px = len(cell) - side_px
        cell[:caption_px] = 0
        cell[caption_px:] = self.picture // 3 if self.problem else self.picture
        hour = dish.hours_at(self.start_s + elapsed_s)
        frames = [seed.onset_frame or math.inf for seed in dish.counted_seeds]
        count = f"{sum(frame <= self.shown_frame for frame in frames)}/{len(frames)}"
        state = f"{count if dish.seed_count else 'no count'}  {hour:.1f} h"
        name = f"{dish.name}  {'excluded' if dish.excluded else dish.treatment}"
        _write(cell[:caption_px, : side_px * 3 // 5], name)
        _write(cell[:caption_px, side_px * 3 // 5 :], state if self.shown_frame else "")
        _write(cell[len(cell) // 2 :][:caption_px, side_px // 10 :], self.problem)


def _write(strip: np.ndarray, text: str) -> None:
    """Write a line of text, smaller if it would not fit, and cut off rather than unreadable."""
    height_px, width_px = strip.shape[:2]
    size = height_px / 48
    needed_px = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, size, 1)[0][0]
    size *= min(max((width_px - 12) / max(needed_px, 1), 0.6), 1)
    origin, white = (6, round(0.72 * height_px)), (255, 255, 255)
    cv2.putText(strip, text, origin, cv2.FONT_HERSHEY_SIMPLEX, size, white, 1, cv2.LINE_AA)


def _places(dishes: list[DishResult]) -> np.ndarray:
    """Column and row: as on the bench where the names tell, else in reading order."""
    cells = [re.fullmatch(r"([A-L])([1-9]|1[0-2])", dish.name) for dish in dishes]
    if all(cells):
        places = np.array([(int(cell[2]), ord(cell[1])) for cell in cells if cell])
        return places - places.min(axis=0)
    columns = min(math.ceil(math.sqrt(len(dishes) * 4 / 3)), len(dishes))
    return np.array([(index % columns, index // columns) for index in range(len(dishes))])


class TimeLapse:
    """The video's pictures: `frames` yields one for each of `times_s`, reusing its memory."""

    def __init__(self, store: Store, results: Results) -> None:
        if not results.dishes:
            raise SproutwatchError("there is nothing to film: no dish has been found")
        self._store, self._results, self._places = store, results, _places(results.dishes)
        self._grid = columns, rows = self._places.max(axis=0) + 1
        # Multiples of 16, which every decoder takes.
        side_px = min(_MAX_WH[0] // columns, int(_MAX_WH[1] / rows / 1.08), _LARGEST_TILE_PX)
        self._side_px = max(int(side_px) // 16 * 16, 16)
        self._caption_px = 32 if self._side_px > 256 else 16
        self._tiles = [_Tile(dish, results, self._side_px) for dish in results.dishes]
        steps_s = np.concatenate([np.diff(tile.elapsed_s) for tile in self._tiles])
        end_s = max(tile.elapsed_s[-1] for tile in self._tiles)
        usual_s = float(median_low(steps_s)) if len(steps_s) else HOUR_S
        steps = min(round(end_s / usual_s), MAX_STEPS)
        self.times_s = np.linspace(0, end_s, steps + 1)
        self._step_s = end_s / steps if steps else usual_s

    @property
    def size_wh(self) -> tuple[int, int]:
        columns, rows = self._grid.tolist()
        return columns * self._side_px, rows * (self._side_px + self._caption_px) + 32

    def frames(self) -> Iterator[np.ndarray]:
        canvas = np.zeros((*self.size_wh[::-1], 3), np.uint8)
        assumed = any(dish.time_zero == "assumed" for dish in self._results.dishes)
        key = "Blue: germinated. Orange: not yet. Hours since "
        _write(canvas[-32:], key + ("assumed sowing." if assumed else "sowing."))
        width_px, height_px = self._side_px, self._side_px + self._caption_px
        for elapsed_s in self.times_s:
            self._advance(elapsed_s)
            for tile, (x, y) in zip(self._tiles, self._places * (width_px, height_px), strict=True):
                tile.draw(canvas[y : y + height_px, x : x + width_px], elapsed_s)
            yield canvas
        if not any(tile.shown_frame for tile in self._tiles):
            raise SproutwatchError("there is nothing to film: the pictures were pruned or moved")

    def _advance(self, elapsed_s: float) -> None:
        due = defaultdict(list)
        for tile in self._tiles:
            if dish_frame := tile.due(elapsed_s, self._step_s):
                due[dish_frame.frame].append((tile, dish_frame))
        for frame, waiting in due.items():
            rgb = read_capture(self._store, self._results.captures[frame])
            for tile, dish_frame in waiting:
                tile.show(rgb, dish_frame)


def write_video(store: Store, results: Results, path: Path, codec: str) -> None:
    """Write the time-lapse. `path` must end in the container's suffix."""
    film = TimeLapse(store, results)
    per_s = min(max(round(len(film.times_s) / _SHORTEST_S), 2), 24)
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter_fourcc(*codec), per_s, film.size_wh)
    if not writer.isOpened():
        raise SproutwatchError(f"this build of OpenCV cannot write {codec} video in {path.parent}")
    try:
        for rgb in film.frames():
            writer.write(cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR))
    finally:
        writer.release()
    # OpenCV does not report a failed write.
    if cv2.VideoCapture(str(path)).get(cv2.CAP_PROP_FRAME_COUNT) < len(film.times_s):
        raise SproutwatchError(f"the video could not be written in full; is {path.parent} full?")
