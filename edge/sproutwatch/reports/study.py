"""One experiment or several, as a reader asks to see them."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from sproutwatch.design import FACTORS
from sproutwatch.errors import SproutwatchError
from sproutwatch.flags import DishFlag
from sproutwatch.germination.counting import CountSchedule
from sproutwatch.germination.treatments import Statistics
from sproutwatch.reports.figures.charts import Chart, overview_chart, treatment_charts
from sproutwatch.results.builder import load_results
from sproutwatch.results.model import Results
from sproutwatch.results.schedule import DishCounts, check_schedule
from sproutwatch.results.summary import Summary, SummaryStatistics, TreatmentMeans, read_summary
from sproutwatch.results.treatments import (
    differing_factors,
    group_name,
    treatment_statistics,
)
from sproutwatch.store.database import DATABASE_NAME, Store
from sproutwatch.store.experiments import list_experiments
from sproutwatch.util.files import natural_order

_WARNED_OF = (
    DishFlag.NOT_FOUND,
    DishFlag.ENDED_EARLY,
    DishFlag.GERMINATED_LATER,
    DishFlag.DOUBTFUL,
    DishFlag.BEYOND_MODEL,
)


@dataclass(frozen=True)
class Study:
    """Results, counted on a `schedule` and grouped into treatments, by default as the design says.

    Only a study with its `evidence` can show pictures.
    """

    summaries: Sequence[Summary]
    schedule: CountSchedule = field(default_factory=CountSchedule)
    by: Sequence[str] = ()
    evidence: tuple[Store, Results] | None = None

    def __post_init__(self) -> None:
        for counted in self.dishes:
            if counted.dish.seed_count:
                check_schedule(self.schedule, counted.dish.grid)

    @classmethod
    def of(cls, store: Store, results: Results, schedule: CountSchedule | None = None) -> "Study":
        return cls([results], schedule or CountSchedule(), evidence=(store, results))

    @cached_property
    def dishes(self) -> list[DishCounts]:
        return [DishCounts(d, self.schedule) for s in self.summaries for d in s.all_dishes]

    @cached_property
    def factors(self) -> Sequence[str]:
        return self.by or differing_factors([counted.dish for counted in self.dishes])

    @cached_property
    def groups(self) -> list[str]:
        return [group_name(counted.dish, self.factors) for counted in self.dishes]

    @cached_property
    def statistics(self) -> Statistics | None:
        if len({summary.criterion for summary in self.summaries}) > 1:
            raise SproutwatchError(
                f"these experiments cannot be compared: some count a {self.criterion}; "
                "give them one with `experiment criterion`"
            )
        return treatment_statistics(self.summaries, self.schedule, self.factors)

    @property
    def criterion(self) -> str:
        return " or ".join(dict.fromkeys(summary.criterion for summary in self.summaries))

    @property
    def of_photos(self) -> bool:
        return all(summary.of_photos for summary in self.summaries)

    @property
    def running(self) -> bool:
        return any(summary.running for summary in self.summaries)

    def required_statistics(self) -> Statistics:
        if self.statistics is None:
            raise SproutwatchError(
                "no dish has a treatment; give them one with `experiment design`"
            )
        return self.statistics

    def summary_json(self) -> bytes:
        """The summary of a study of one experiment, with its statistics."""
        [summary], brief = self.summaries, None
        if statistics := self.statistics:
            brief = SummaryStatistics(
                every_h=statistics.every_h,
                until_h=statistics.until_h,
                treatments=[TreatmentMeans(**vars(group)) for group in statistics.treatments],
                comparisons=statistics.comparisons,
                caveats=statistics.caveats,
            )
        return summary.model_copy(update={"statistics": brief}).to_json()

    def warnings(self) -> Iterator[str]:
        """Where the design and the pictures disagree, or the schedule leaves something out."""
        for dish in (counted.dish for counted in self.dishes):
            if DishFlag.SEED_COUNT_DIFFERS in dish.flags:
                yield f"{dish.name}: {dish.seeds_sown} seeds sown, but {dish.seeds_found} found"
        for flag in _WARNED_OF:
            names = [counted.dish.name for counted in self.dishes if flag in counted.flags]
            if names and any(summary.capture_count for summary in self.summaries):
                yield f"{', '.join(names)}: {flag.text}"

    def charts(self) -> list[Chart]:
        overview = overview_chart(self.dishes, self.groups)
        by_treatment = treatment_charts(self.statistics, self.schedule.unit)
        return [*by_treatment, overview] if overview else by_treatment


def parse_factors(text: str) -> list[str]:
    factors = text.lower().replace(",", " ").split()
    if not set(factors) <= set(FACTORS):
        raise SproutwatchError(f"--by takes any of {', '.join(FACTORS)}, not {text!r}")
    return factors


def gather_summaries(paths: Sequence[Path], keys: Sequence[str] = ()) -> list[Summary]:
    """The experiments in data folders, summary files and folders of them, or those of `keys`.

    An experiment that is met twice counts once, or its dishes would be their own replicates.
    """
    newest: dict[str, Summary] = {}
    for summary in (summary for path in paths for summary in _summaries_at(path, keys)):
        if not keys or {summary.experiment_id, summary.name} & set(keys):
            earlier = newest.get(summary.experiment_id, summary)
            newest[summary.experiment_id] = max(earlier, summary, key=lambda s: s.progress)
    met = {key for summary in newest.values() for key in (summary.experiment_id, summary.name)}
    if missing := [key for key in keys if key not in met]:
        raise SproutwatchError(f"no experiment is called {' or '.join(missing)}")
    return list(newest.values())


def _summaries_at(path: Path, keys: Sequence[str]) -> Iterator[Summary]:
    if not path.is_dir():
        yield read_summary(path)
    elif (path / DATABASE_NAME).exists():
        with closing(Store(path)) as store:
            for experiment in list_experiments(store):
                if not keys or {experiment.id, experiment.name} & set(keys):
                    yield load_results(store, experiment)
    elif files := sorted(path.rglob("summary.json"), key=natural_order):
        yield from map(read_summary, files)
    else:
        raise SproutwatchError(f"{path} holds neither {DATABASE_NAME} nor any summary.json")
