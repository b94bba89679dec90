"""What people state about an experiment: how the dishes lie, its span, and corrections."""

import re
from dataclasses import dataclass
from typing import Literal

from sproutwatch.errors import SproutwatchError
from sproutwatch.flags import Described

Shape = Literal["round", "square", "tray"]
Corner = Literal["top_left", "top_right", "bottom_left", "bottom_right"]
DEFAULT_GRID = (4, 3)
MAX_GRID = (12, 12)


@dataclass(frozen=True)
class Layout:
    """How the dishes lie under the camera.

    `grid` is columns and rows. None means 4×3, or larger dishes where the picture shows them.
    `size_mm` is the outer width of a dish, or of one cell of a tray. `placed` holds x, y and
    radius, in the frame's pixels, of outlines that a person drew; each replaces any found there.
    A `photo` stands alone: its dishes lie anyhow, and its scale is not known.
    """

    grid: tuple[int, int] | None = None
    shape: Shape = "round"
    size_mm: float = 85.0
    a1_corner: Corner = "top_left"
    placed: tuple[tuple[float, float, float], ...] = ()
    photo: bool = False


@dataclass(frozen=True)
class Experiment:
    """A stretch of frames. `last_frame` is None while it runs; `revision` counts its edits.

    `radicle_mm` is the length whose time is reported; with `by_length` it is also the criterion.
    """

    id: str
    first_frame: int
    interval_s: float
    last_frame: int | None = None
    name: str = ""
    sown_at_s: float | None = None
    planned_s: float | None = None
    automatic: bool = False
    run: int = 1
    revision: int = 0
    radicle_mm: float = 2.0
    by_length: bool = False

    @property
    def criterion_mm(self) -> float | None:
        """The length at which a seed counts as germinated, or None for any visible radicle."""
        return self.radicle_mm if self.by_length else None

    @property
    def running(self) -> bool:
        return self.last_frame is None

    def holds(self, frame: int) -> bool:
        return self.first_frame <= frame and (self.last_frame is None or frame <= self.last_frame)


class Verdict(Described):
    """What a person can say of a seed."""

    ACCEPT = "accept", "the call is right, and holds even if another model disagrees"
    ONSET = "onset", "the radicle first shows in this frame"
    NEVER = "never", "not germinated in any frame that was seen"
    ADD = "add", "a seed that the model missed, with its onset if it has one"
    EXCLUDE = "exclude", "a seed that is left out of the counts, and stays in the tables"
    NOT_A_SEED = "not_a_seed", "not a seed at all, so it is in no count or table"


# The verdicts that say when a seed germinated, and so depend on the criterion.
CALLS = (Verdict.ACCEPT, Verdict.ONSET, Verdict.NEVER, Verdict.ADD)


@dataclass(frozen=True, kw_only=True)
class SeedPoint:
    """The seed that a person meant: the one that lay at `x`, `y` in the picture `frame`.

    That holds in any analysis, whatever the dish is called later. `dish` is its name at the time,
    and serves only in messages. `seen_through_frame` is the last frame that the person had.
    """

    dish: str
    frame: int
    x: float
    y: float
    seen_through_frame: int | None = None


@dataclass(frozen=True, kw_only=True)
class Correction(SeedPoint):
    """A person's verdict on a seed. A call with no `onset_frame` says that it has no radicle."""

    kind: Verdict
    onset_frame: int | None = None
    reason: str = ""
    id: int | None = None


def parse_grid(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+) *[x×] *(\d+)", text.strip().lower())
    if not match or not (1 <= int(match[1]) <= MAX_GRID[0] and 1 <= int(match[2]) <= MAX_GRID[1]):
        raise SproutwatchError(
            f"{text!r} is not a grid; write columns x rows, like 4x3, up to "
            f"{MAX_GRID[0]}x{MAX_GRID[1]}"
        )
    return int(match[1]), int(match[2])


def cell_name(column: int, row: int) -> str:
    return f"{chr(ord('A') + row)}{column + 1}"
