"""Which seed a point means, and where a seed lies in any frame, however its dish has been moved.

Points are complex. A seed's "first place" is where it lay in its dish's first good frame.
"""

import math
from collections.abc import Container, Sequence

import numpy as np

from sproutwatch.experiment import SeedPoint, Shape
from sproutwatch.tracking.dish_track import DishTrack
from sproutwatch.tracking.seed_track import Observations, SeedTrack

# A box that shifts by less than this share of a seed is only trembling.
_STILL_BODIES = 0.2
# The box of a seed of middling size, for a dish in which none was detected.
_USUAL_BODY_PX = 48


class SeedLocator:
    """The seeds of one dish: those tracked, from the top down, and then those that were added."""

    def __init__(self, track: DishTrack, series_frames: Container[int], shape: Shape) -> None:
        self.frames, self.series_frames = list(track.frames), series_frames
        self.reach_px, self.countable = track.seed_reach_px, not track.too_small
        good = [dish_frame for dish_frame in self.frames if not dish_frame.flaw]
        self.poses = {one.frame: one.pose for one in good if one.pose}
        self.rims = {one.frame: one.rim for one in good if one.rim}
        self.first_frame, self.last_frame = good[0].frame, good[-1].frame
        self._corner_radii = 1 if shape == "round" else math.sqrt(2)

        seeds = track.seed_tracker.seeds if self.countable else []
        placed = [(track.first_place(seed), seed) for seed in seeds]
        placed.sort(key=lambda pair: (pair[0].imag, pair[0].real))
        self.first_places = [place for place, _ in placed]
        self.observations = [seed.observations() for _, seed in placed]

    def add(self, first_place: complex) -> int:
        """Take in a seed that was never detected, and return its index."""
        self.first_places.append(first_place)
        self.observations.append(SeedTrack(first_place, 0).observations())
        return len(self.first_places) - 1

    def index_at(self, first_place: complex) -> int | None:
        """The seed that a point means: the nearest, if the tracker would take it for the same."""
        distances_px = np.abs(np.array(self.first_places, complex) - first_place)
        if distances_px.min(initial=np.inf) > self.reach_px:
            return None
        return int(distances_px.argmin())

    def first_place(self, point: SeedPoint) -> complex:
        """A stored point, carried back from the first good frame at or after its own."""
        frame = next((frame for frame in self.poses if frame >= point.frame), self.last_frame)
        return self.carry(complex(point.x, point.y), frame, self.first_frame)

    def radii_away(self, first_place: complex) -> float:
        """How far a point is from the dish's centre. Up to 1 it can be inside."""
        rim = self.rims[self.first_frame]
        return abs(first_place - complex(rim.x, rim.y)) / (self._corner_radii * rim.radius_px)

    def carry(self, place: complex, from_frame: int, to_frame: int) -> complex:
        if from_frame == to_frame:
            return place
        in_dish = self.poses[from_frame].to_dish(np.asarray(place))
        return complex(self.poses[to_frame].to_frame(in_dish))

    def place_in(self, frame: int, first_place: complex, seen: Observations | None) -> complex:
        """The middle of a seed's body in a frame, carried over from when it was last seen."""
        if seen is None or not len(seen.frames):
            return self.carry(first_place, self.first_frame, frame)
        index = max(int(seen.frames.searchsorted(frame, "right")) - 1, 0)
        left, top, right, bottom = seen.body_xyxy[index].tolist()
        return self.carry(complex(left + right, top + bottom) / 2, int(seen.frames[index]), frame)

    def follow(self, first_place: complex) -> dict[int, complex]:
        """A seed's place in each good frame, held still on the dish until the seed really moves.

        The model's box trembles, and may lean toward what it takes for a radicle.
        """
        index, slack_px = self.index_at(first_place), _STILL_BODIES * self.body_px()
        seen = None if index is None else self.observations[index]
        held_place, held_frame = first_place, self.first_frame
        places = {}
        for frame in self.poses:
            detected = self.place_in(frame, first_place, seen)
            if abs(detected - self.carry(held_place, held_frame, frame)) > slack_px:
                held_place, held_frame = detected, frame
            places[frame] = self.carry(held_place, held_frame, frame)
        return places

    def body_px(self) -> float:
        """The usual width of a seed's box at the start, in the frame's pixels."""
        boxes = [seen.body_xyxy[0] for seen in self.observations if len(seen.frames)]
        widths_px = [max(box[2:] - box[:2]) for box in boxes]
        return float(np.median(widths_px or [_USUAL_BODY_PX]))


def find_dish(dishes: Sequence[SeedLocator], point: SeedPoint) -> int | None:
    """The dish that stood nearest to a point, of those that the person could have seen."""
    radii = {
        index: dish.radii_away(dish.first_place(point))
        for index, dish in enumerate(dishes)
        if point.frame in dish.series_frames
        and dish.first_frame <= (point.seen_through_frame or math.inf)
    }
    return min(radii, key=radii.__getitem__, default=None)
