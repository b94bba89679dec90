"""Where a seed lies in any frame, however its dish has been turned or moved."""

import numpy as np

from sproutwatch.results.model import DishResult, SeedResult
from sproutwatch.tracking.registration import Pose

# The most that the tracker allows between a point and the seed that it means, at the model's scale.
_REACH_PX = 24
_STILL_BODIES = 0.2


class SeedLocator:
    """Points are complex. `poses` holds the frames that gave evidence on the dish, in order."""

    def __init__(self, dish: DishResult) -> None:
        self._dish = dish
        self.poses: dict[int, Pose] = {
            v.frame: v.pose for v in dish.frames if v.pose and not v.flaw
        }
        self.first_frame, self.last_frame = min(self.poses), max(self.poses)
        self._firsts = np.array([complex(seed.x, seed.y) for seed in dish.seeds], complex)

    def carry(self, place: complex, from_frame: int, to_frame: int) -> complex:
        in_dish = self.poses[from_frame].to_dish(np.asarray(place))
        return complex(self.poses[to_frame].to_frame(in_dish))

    def seed_at(self, first_place: complex) -> SeedResult | None:
        distances_px = np.abs(self._firsts - first_place)
        if distances_px.min(initial=np.inf) > _REACH_PX * abs(
            self.poses[self.first_frame].rotation_scale
        ):
            return None
        return self._dish.seeds[int(distances_px.argmin())]

    def locate(self, first_place: complex, seed: SeedResult | None, frame: int) -> complex:
        """The middle of the seed's body, carried over from when it was last seen."""
        if seed is None or not len(seen := seed.observations.frames):
            return self.carry(first_place, self.first_frame, frame)
        index = max(int(seen.searchsorted(frame, "right")) - 1, 0)
        left, top, right, bottom = seed.observations.body_xyxy[index].tolist()
        middle = complex(left + right, top + bottom) / 2
        return middle if seen[index] == frame else self.carry(middle, int(seen[index]), frame)

    def follow(self, first_place: complex) -> dict[int, complex]:
        """A seed's place in each frame, held still on the dish until the seed really moves.

        The model's box trembles, and may lean toward what it takes for a radicle.
        """
        seed, slack_px = self.seed_at(first_place), _STILL_BODIES * self.body_px()
        held, places = (first_place, self.first_frame), {}
        for frame in self.poses:
            places[frame], seen = self.carry(*held, frame), self.locate(first_place, seed, frame)
            if abs(seen - places[frame]) > slack_px:
                places[frame], held = seen, (seen, frame)
        return places

    def body_px(self) -> float:
        """The usual width of a seed's box at the start, in the frame's pixels."""
        boxes = [
            s.observations.body_xyxy[0] for s in self._dish.seeds if len(s.observations.frames)
        ]
        widths_px = [max(box[2] - box[0], box[3] - box[1]) for box in boxes]
        return float(np.median(widths_px or [2 * _REACH_PX]))
