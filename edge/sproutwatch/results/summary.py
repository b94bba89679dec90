"""The one model of an experiment's results, which `summary.json` holds.

Tables, statistics, the report, the page and MQTT all read it. `model.py` adds the evidence, which
stays on the rig.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Final, Literal

from pydantic import (
    AwareDatetime,
    BaseModel,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    model_validator,
)

from sproutwatch.design import DishDesign
from sproutwatch.errors import SproutwatchError
from sproutwatch.flags import DishFlag, SeedFlag
from sproutwatch.germination.caveats import Caveat
from sproutwatch.germination.contrasts import Mean
from sproutwatch.germination.survival import SeedOnset
from sproutwatch.germination.treatments import Comparison
from sproutwatch.results.grid import Grid

SCHEMA: Final = 1
DOUBTFUL_CONFIDENCE = 0.75
# The fields that have another name in JSON.
_JSON_NAMES = {
    "schema_number": "schema",
    "experiment_id": "experiment",
    "capture_count": "captures",
    "all_dishes": "dishes",
    "number": "seed",
}
_DISH_JSON_NAMES = {
    "name": "dish",
    "seeds": "onsets",
    "seed_count": "seeds",
    "germinated_count": "germinated",
}


class _Part(BaseModel):
    # Unknown keys pass, so that a laptop reads a newer rig's summary of the same schema.
    model_config = ConfigDict(
        frozen=True,
        allow_inf_nan=False,
        defer_build=True,
        alias_generator=lambda name: _JSON_NAMES.get(name, name),
        validate_by_name=True,
        validate_by_alias=False,
    )


class Vigour(_Part):
    """A seed's size at sowing, and its radicle's latest length, which is null once unreliable.

    The radicle reached the set length after `last_short_h` and by `reached_length_h`.
    """

    length_mm: float | None = None
    width_mm: float | None = None
    radicle_mm: float | None = None
    growth_mm_per_h: float | None = None
    last_short_h: float | None = None
    reached_length_h: float | None = None


VIGOUR = tuple(Vigour.model_fields)


class SeedSummary(Vigour):
    """One seed, first seen at `x`, `y`. Hours count from the dish's time zero.

    `counted_h` is the count that finds it germinated. `excluded` is any reason to leave it out.
    """

    number: int
    id: str = ""
    x: float
    y: float
    last_ungerminated_h: float | None
    germinated_h: float | None
    counted_h: float | None
    confidence: float | None = None
    flags: tuple[str, ...] = ()
    excluded: str = ""

    @property
    def germinated(self) -> bool:
        return self.germinated_h is not None

    @property
    def chance_right(self) -> float:
        """The model's confidence, until a person has decided."""
        reviewed = {SeedFlag.ACCEPTED, SeedFlag.CORRECTED, SeedFlag.ADDED}.intersection(self.flags)
        return 1 if reviewed or self.confidence is None else self.confidence

    @property
    def doubtful(self) -> bool:
        return self.chance_right < DOUBTFUL_CONFIDENCE

    @model_validator(mode="after")
    def _is_an_interval(self) -> "SeedSummary":
        SeedOnset(self.last_ungerminated_h, self.germinated_h).bounds_h()
        return self


class DishSummary(DishDesign, _Part):
    """One dish, with its design. Its name is a label, which may change; its id does not.

    Counts are of the seeds found, less exclusions, or null for no count. Indices are in hours.
    A dish has an `image` if it was counted in that one photo, and a `lesson` if one corrected it.
    """

    model_config = ConfigDict(alias_generator=lambda name: _DISH_JSON_NAMES.get(name, name))

    name: str
    id: str = ""
    image: str = ""
    lesson: str = ""
    seed_count: int | None
    germinated_count: int | None
    time_zero: Literal["assumed", "confirmed"] | None
    time_zero_at: str | None = None
    sown_at_s: float | None = Field(default=None, exclude=True)
    grid: Grid
    flags: tuple[str, ...] = ()
    gaps_h: list[tuple[float, float]] = []
    indices: dict[str, float | list[float] | None] = {}
    seeds: Sequence[SeedSummary] = []

    @property
    def counted_seeds(self) -> Sequence[SeedSummary]:
        return [seed for seed in self.seeds if not seed.excluded]

    @property
    def doubtful_count(self) -> int | None:
        return None if self.seed_count is None else sum(s.doubtful for s in self.counted_seeds)

    @property
    def seeds_found(self) -> int | None:
        return None if self.seed_count is None else len(self.seeds)

    @property
    def timed(self) -> bool:
        """Whether the pictures tell when the seeds germinated, and not only how many did."""
        return not self.image and DishFlag.NO_BASELINE not in self.flags

    @model_validator(mode="after")
    def _lists_its_seeds(self) -> "DishSummary":
        if (self.seed_count or 0) != len(self.counted_seeds):
            raise ValueError("`seeds` is not the number of seeds listed")
        return self


class LessonSummary(_Part):
    """A lesson from review that corrected the model's calls, and `rejected` some finds as no seeds.

    Of its `verdicts`, the model got `wrong_before` wrong, and held-out fits `wrong_after`.
    """

    id: str
    species: str
    learnt_in: str
    verdicts: int
    wrong_before: int
    wrong_after: int
    rejected: int

    @property
    def text(self) -> str:
        of_species = f" on {self.species}" if self.species else ""
        dropped = f" Finds that it left out as not seeds: {self.rejected}." if self.rejected else ""
        return (
            f"The model's calls{of_species} were corrected by {self.id}, learnt from "
            f"{self.verdicts} verdicts in experiment {self.learnt_in}. Cross-validated on those, "
            f"it took the wrong calls from {self.wrong_before} to {self.wrong_after}.{dropped}"
        )


class TreatmentMeans(_Part):
    treatment: str
    dishes: int
    seeds: int
    measures: dict[str, Mean]


class SummaryStatistics(_Part):
    """The statistics per treatment. Curves are left out: they follow from the seeds' intervals."""

    every_h: float | None
    until_h: float | None
    treatments: list[TreatmentMeans]
    comparisons: list[Comparison]
    caveats: list[Caveat]


class Summary(_Part):
    """One experiment from its start. Instants are UTC, and null where frames have no dates.

    Its dishes include those that only the design knows.
    """

    schema_number: Literal[1]
    rig: str
    experiment_id: str
    name: str
    running: bool
    revision: int
    run: int
    made_at: AwareDatetime
    capture_count: int
    usual_spacing_h: float | None
    last_capture_at: str | None
    models: tuple[str, ...]
    software: tuple[str, ...]
    notes: list[Caveat]
    all_dishes: list[DishSummary]
    statistics: SummaryStatistics | None
    set_length_mm: float = 2.0
    by_length: bool = False
    lessons: list[LessonSummary] = []

    @property
    def criterion(self) -> str:
        return f"radicle of {self.set_length_mm:g} mm" if self.by_length else "visible radicle"

    @property
    def of_photos(self) -> bool:
        """Whether its dishes were counted in single photos, and not followed through time."""
        return any(dish.image for dish in self.all_dishes)

    @property
    def title(self) -> str:
        return self.name or self.experiment_id

    @property
    def status(self) -> str:
        return "so far" if self.running else "final"

    @property
    def model(self) -> str:
        return "+".join([*self.models, *(lesson.id for lesson in self.lessons)])

    def model_of(self, dish: DishSummary) -> str:
        return "+".join(filter(None, [*self.models, dish.lesson]))

    @property
    def progress(self) -> tuple[int, int]:
        """Greater for the later of two summaries of one experiment, whatever the rig's clock."""
        return self.revision, self.capture_count

    def to_json(self) -> bytes:
        """The summary without evidence, and without the keys that are at their default."""
        return TypeAdapter(Summary).dump_json(self, by_alias=True, exclude_defaults=True)


def parse_summary(content: bytes, source: str) -> Summary:
    try:
        return Summary.model_validate_json(content, by_alias=True, by_name=False)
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
