"""What `summary.json` holds. Every table and figure can be made again from it, off the rig."""

from pathlib import Path
from typing import Annotated, Final, Literal

import numpy as np
from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, ValidationError, model_validator

from sproutwatch.errors import SproutwatchError
from sproutwatch.germination.caveats import Caveat
from sproutwatch.germination.contrasts import Mean
from sproutwatch.germination.survival import SeedOnset
from sproutwatch.germination.treatments import Comparison
from sproutwatch.results.model import DISH_FLAGS, FLAWS

SCHEMA: Final = 1
FLAG_TEXTS = {
    **DISH_FLAGS,
    **{flaw: f"the latest frame gave no evidence: {text}" for flaw, text in FLAWS.items()},
    "not_found": "the design names this dish, but it has not been found in the pictures",
    "ended_early": "the dish's pictures end before the end time that was asked for",
    "germinated_later": "more seeds germinated after the last count, and are not counted",
}
VIGOUR = (
    *("length_mm", "width_mm", "radicle_mm"),
    *("growth_mm_per_h", "last_short_h", "reached_length_h"),
)
_MAX_GRID_TIMES = 25_000


class _Part(BaseModel):
    # Unknown keys pass, so that a laptop reads a newer rig's summary of the same schema.
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)


class SeedSummary(_Part):
    """Hours count from the dish's time zero. `counted_h` is the onset on the dish's grid.

    Length and width are at sowing. `radicle_mm` is the latest length, and null once unreliable.
    """

    seed: int
    x: float
    y: float
    last_ungerminated_h: float | None
    germinated_h: float | None
    counted_h: float | None
    confidence: float | None = None
    flags: tuple[str, ...] = ()
    excluded: str = ""
    length_mm: float | None = None
    width_mm: float | None = None
    radicle_mm: float | None = None
    growth_mm_per_h: float | None = None
    last_short_h: float | None = None
    reached_length_h: float | None = None

    @model_validator(mode="after")
    def _is_an_interval(self) -> "SeedSummary":
        SeedOnset(self.last_ungerminated_h, self.germinated_h).bounds_h()
        return self


class Grid(_Part):
    """`steps` nominal capture times, `every_h` apart, the first at `first_h`."""

    first_h: Annotated[float, Field(ge=1e-9, le=1e6)]
    every_h: Annotated[float, Field(ge=1e-6, le=1e6)]
    steps: Annotated[int, Field(ge=0, le=_MAX_GRID_TIMES)]

    @property
    def times_h(self) -> np.ndarray:
        return (self.first_h + self.every_h * np.arange(self.steps)).round(9)

    @property
    def end_h(self) -> float:
        return round(self.first_h + self.every_h * (self.steps - 1), 9) if self.steps else 0.0


class DishSummary(_Part):
    """`seeds` are those found, less exclusions, and null with no count. Indices are in hours."""

    dish: str
    species: str = ""
    lot: str = ""
    treatment: str = ""
    replicate: str = ""
    seeds_sown: int | None = None
    excluded: str = ""
    seeds: int | None
    germinated: int | None
    time_zero: Literal["assumed", "confirmed"] | None
    time_zero_at: str | None = None
    grid: Grid
    flags: tuple[str, ...] = ()
    gaps_h: list[tuple[float, float]] = []
    indices: dict[str, float | list[float] | None] = {}
    onsets: list[SeedSummary] = []

    @property
    def counted_onsets(self) -> list[SeedSummary]:
        return [seed for seed in self.onsets if not seed.excluded]

    @property
    def seeds_found(self) -> int | None:
        return None if self.seeds is None else len(self.onsets)

    @model_validator(mode="after")
    def _lists_its_seeds(self) -> "DishSummary":
        if (self.seeds or 0) != len(self.counted_onsets):
            raise ValueError("`seeds` is not the number of seeds listed")
        return self


class TreatmentMeans(_Part):
    treatment: str
    dishes: int
    seeds: int
    measures: dict[str, Mean]


class SummaryStatistics(_Part):
    """Curves are left out: they follow from the seeds' intervals."""

    every_h: float | None
    until_h: float | None
    treatments: list[TreatmentMeans]
    comparisons: list[Comparison]
    caveats: list[Caveat]


class Summary(_Part):
    """One experiment from its start. Instants are UTC, and null where frames have no dates."""

    schema_number: Literal[1] = Field(alias="schema")
    rig: str
    experiment: str
    name: str
    running: bool
    revision: int
    run: int
    made_at: AwareDatetime
    captures: int
    usual_spacing_h: float | None
    last_capture_at: str | None
    models: tuple[str, ...]
    software: tuple[str, ...]
    notes: list[Caveat]
    dishes: list[DishSummary]
    statistics: SummaryStatistics | None
    set_length_mm: float = 2.0
    by_length: bool = False

    @property
    def criterion(self) -> str:
        return f"radicle of {self.set_length_mm:g} mm" if self.by_length else "visible radicle"

    @property
    def status(self) -> str:
        return "so far" if self.running else "final"

    @property
    def model(self) -> str:
        return "+".join(self.models)

    @property
    def progress(self) -> tuple[int, int]:
        """Greater for the later of two summaries of one experiment, whatever the rig's clock."""
        return self.revision, self.captures

    def to_json(self) -> bytes:
        """Keys at their default are left out, which spares a third of the size."""
        return self.model_dump_json(by_alias=True, exclude_defaults=True).encode()


def parse_summary(content: bytes, source: str) -> Summary:
    try:
        return Summary.model_validate_json(content)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        if where == "schema" and isinstance(first["input"], int):
            raise SproutwatchError(
                f"{source} has schema {first['input']}, and this Sproutwatch reads {SCHEMA}"
            ) from None
        problem = f"{where}: {first['msg']}" if where else first["msg"]
        raise SproutwatchError(f"{source} is not a summary ({problem})") from None


def read_summary(path: Path) -> Summary:
    return parse_summary(path.read_bytes(), str(path))
