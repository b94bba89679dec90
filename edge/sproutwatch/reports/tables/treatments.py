"""Tables of the statistics per treatment. Each row states the common grid and its caveats."""

from dataclasses import astuple
from typing import Any

from sproutwatch.flags import DishFlag
from sproutwatch.germination.replicates import MEASURES
from sproutwatch.reports.study import Study
from sproutwatch.util.tables import Sheet

_CONTEXT = ("time_unit", "count_every", "until", "time_zero", "status", "flags")


def _with_context(study: Study, header: list[str], rows: list[list[Any]]) -> Sheet:
    statistics, schedule = study.required_statistics(), study.schedule
    codes = list(dict.fromkeys(caveat.code for caveat in statistics.caveats))
    time_zero = "assumed" if DishFlag.TIME_ZERO_ASSUMED in codes else "confirmed"
    context = [
        *(schedule.unit, *map(schedule.in_unit, (statistics.every_h, statistics.until_h))),
        None if study.of_photos else time_zero,
        *("so far" if study.running else "final", codes),
    ]
    return [*header, *_CONTEXT], [[*row, *context] for row in rows]


def _name(study: Study, measure: str) -> str:
    return measure[:-1] + study.schedule.unit if measure.endswith("_h") else measure


def _scaled(study: Study, measure: str, *values: float | None) -> list[float | None]:
    return [study.schedule.in_unit(v) if measure.endswith("_h") else v for v in values]


def means_sheet(study: Study) -> Sheet:
    """The treatments' means: of each `measure` in measures.csv, and `index` in dishes.csv."""
    rows = []
    for group in study.required_statistics().treatments:
        for name, mean in group.measures.items():
            values = _scaled(study, name, *astuple(mean)[1:])
            rows.append([group.treatment, "measure", _name(study, name), mean.dishes, *values])
        rows += [[group.treatment, "index", n, *astuple(m)] for n, m in group.indices.items()]
    header = ["treatment", "kind", "name", "dishes", "mean", "sd", "low", "high"]
    return _with_context(study, header, rows)


def measures_sheet(study: Study) -> Sheet:
    """The numbers that the tests rest on, so that they can be repeated elsewhere."""
    rows = [
        [dish.name, dish.treatment, dish.rig, dish.experiment]
        + [_scaled(study, name, dish.measures[name])[0] for name in MEASURES]
        for dish in study.required_statistics().dishes
    ]
    names = [_name(study, name) for name in MEASURES]
    return _with_context(study, ["dish", "treatment", "rig", "experiment", *names], rows)


def tests_sheet(study: Study) -> Sheet:
    rows: list[list[Any]] = []
    for comparison in study.required_statistics().comparisons:
        name, test = _name(study, comparison.measure), comparison.overall
        overall = [test.f, test.df_between, test.df_within, test.p, None, test.reason]
        rows.append([name, "overall", *[None] * 6, *overall])
        for pair in comparison.pairs:
            sizes = pair.difference, pair.standard_error, pair.low, pair.high
            rows.append([name, "pair", pair.first, pair.second])
            rows[-1] += _scaled(study, comparison.measure, *sizes)
            rows[-1] += [None, None, pair.df, pair.p, pair.p_adjusted, pair.reason]
    header = ["measure", "test", "first", "second", "difference", "standard_error", "low", "high"]
    header += ["f", "df_between", "df", "p", "p_adjusted", "reason"]
    return _with_context(study, header, rows)


def curves_sheet(study: Study) -> Sheet:
    statistics = study.required_statistics()
    rows = [
        [group.treatment, study.schedule.in_unit(time_h), pooled, estimate, m.mean, m.low, m.high]
        for group in statistics.treatments
        if group.curves.pooled
        for time_h, pooled, estimate, m in zip(
            statistics.times_h, *vars(group.curves).values(), strict=True
        )
    ]
    header = ["treatment", "time", "pooled", "kaplan_meier", "dish_mean", "low", "high"]
    return _with_context(study, header, rows)
