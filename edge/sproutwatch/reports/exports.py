"""Every file that can be made of a study, by name."""

from collections.abc import Callable, Sequence
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from sproutwatch.errors import SproutwatchError
from sproutwatch.flags import FLAG_TEXTS
from sproutwatch.reports.figures.charts import overview_chart
from sproutwatch.reports.html import render_comparison, render_report
from sproutwatch.reports.study import Study
from sproutwatch.reports.tables import dishes as dish_sheets
from sproutwatch.reports.tables import treatments as treatment_sheets
from sproutwatch.reports.tables.photos import photo_dishes_sheet, photo_seeds_sheet
from sproutwatch.util.files import atomic_path
from sproutwatch.util.tables import Sheet, csv_text, write_workbook

Writer = Callable[[Study, Path], object]


class Needs(Enum):
    """What a study must have for a file to be made of it."""

    NOTHING = auto()
    CURVES = auto()
    DESIGN = auto()
    OBSERVATIONS = auto()
    PICTURES = auto()


class Format(NamedTuple):
    file_name: str
    description: str
    write: Writer
    needs: Needs = Needs.NOTHING

    def suits(self, study: Study) -> bool:
        if self.needs is Needs.CURVES:
            return overview_chart(study.dishes, study.groups) is not None
        if self.needs is Needs.DESIGN:
            grouped = zip(study.dishes, study.groups, strict=True)
            return any(group and not counted.dish.excluded for counted, group in grouped)
        return self.needs is Needs.NOTHING or study.evidence is not None


def _per_dish(sheet: Callable[..., Sheet]) -> Callable[[Study], Sheet]:
    return lambda study: sheet(study.summaries, study.schedule)


def _or_of_photos(
    sheet: Callable[..., Sheet], photo_sheet: Callable[..., Sheet]
) -> Callable[[Study], Sheet]:
    return lambda study: (
        photo_sheet(study.summaries) if study.of_photos else _per_dish(sheet)(study)
    )


_DISH_TABLES = {
    "dishes": (
        "every index of each dish",
        _or_of_photos(dish_sheets.dishes_sheet, photo_dishes_sheet),
    ),
    "seeds": (
        "each seed's onset interval",
        _or_of_photos(dish_sheets.seeds_sheet, photo_seeds_sheet),
    ),
    "counts": ("seeds newly germinated at each time", _per_dish(dish_sheets.counts_sheet)),
    "germinationmetrics": ("counts on one grid, for R", _per_dish(dish_sheets.common_counts_sheet)),
    "drcte": ("timeBef, timeAf and count, for R", _per_dish(dish_sheets.drcte_sheet)),
    "hill": ("Hill fits", _per_dish(dish_sheets.hill_sheet)),
    "intervals": ("counting every 6, 12 or 24 h instead", _per_dish(dish_sheets.intervals_sheet)),
}
_TREATMENT_TABLES = {
    "treatments": ("means with confidence intervals", treatment_sheets.means_sheet),
    "tests": ("differences between treatments", treatment_sheets.tests_sheet),
    "measures": ("the dishes' values behind the tests", treatment_sheets.measures_sheet),
    "curves": ("pooled, Kaplan-Meier and mean curves", treatment_sheets.curves_sheet),
}


def _csv(sheet: Callable[[Study], Sheet]) -> Writer:
    return lambda study, path: path.write_bytes(csv_text(*sheet(study)).encode())


def _workbook(study: Study, path: Path) -> None:
    tables = {name: _DISH_TABLES[name] for name in ("dishes", "seeds", "counts", "hill")}
    tables |= _TREATMENT_TABLES if study.statistics else {}
    if study.of_photos:
        tables = {name: table for name, table in tables.items() if name in _OF_PHOTOS}
    flags = dict.fromkeys(flag for counted in study.dishes for flag in counted.flags)
    caveats = [note for summary in study.summaries for note in summary.notes]
    caveats += study.statistics.caveats if study.statistics else []
    notes = [
        ["germinated", f"a {study.criterion}: a measure of vigour, not an official seed test"],
        *([f"sheet {name}", description] for name, (description, _) in tables.items()),
        *([flag, FLAG_TEXTS.get(flag, "")] for flag in flags),
        *([caveat.code, caveat.text] for caveat in caveats),
    ]
    sheets = {name: sheet(study) for name, (_, sheet) in tables.items()}
    write_workbook(path, {**sheets, "notes": (["term", "meaning"], notes)})


def _radicles(study: Study) -> Sheet:
    if study.evidence is None:
        raise SproutwatchError("a summary holds each radicle's latest length, not every one")
    return dish_sheets.radicles_sheet(study.evidence[1], study.schedule)


def _report(study: Study, path: Path) -> None:
    render = render_report if len(study.summaries) == 1 else render_comparison
    path.write_bytes(render(study).encode())


def _figures(study: Study, path: Path) -> None:
    from sproutwatch.reports.figures.plots import (
        write_pdf,
        write_svg,  # matplotlib is slow to import
    )

    (write_pdf if path.suffix == ".pdf" else write_svg)(study, path)


def _video(study: Study, path: Path) -> None:
    from sproutwatch.reports.figures.video import write_video

    if study.evidence is None:
        raise SproutwatchError("a video needs the pictures, which a summary does not hold")
    write_video(*study.evidence, path, "VP80" if path.suffix == ".webm" else "mp4v")


FORMATS: dict[str, Format] = {
    **{
        name: Format(f"{name}.csv", description, _csv(sheet), needs)
        for needs, tables in ((Needs.NOTHING, _DISH_TABLES), (Needs.DESIGN, _TREATMENT_TABLES))
        for name, (description, sheet) in tables.items()
    },
    "radicles": Format(
        "radicles.csv", "radicle lengths at every capture", _csv(_radicles), Needs.OBSERVATIONS
    ),
    "xlsx": Format("results.xlsx", "an Excel workbook of the main tables", _workbook),
    "report": Format("report.html", "the report", _report),
    "svg": Format("curves.svg", "the curves, for a drawing program", _figures, Needs.CURVES),
    "pdf": Format("curves.pdf", "the curves, a page each, and every dish", _figures, Needs.CURVES),
    "video": Format("timelapse.mp4", "annotated time-lapse, for players", _video, Needs.PICTURES),
    "webm": Format("timelapse.webm", "annotated time-lapse, for browsers", _video, Needs.PICTURES),
}
# The rest are about time.
_OF_PHOTOS = ("dishes", "seeds", "treatments", "tests", "measures", "xlsx", "report")


def parse_formats(texts: Sequence[str]) -> list[str]:
    names = [name for text in texts for name in text.lower().replace(",", " ").split()]
    if unknown := [name for name in names if name not in FORMATS]:
        raise SproutwatchError(f"there is no format {unknown[0]!r}; there are {', '.join(FORMATS)}")
    return list(dict.fromkeys(names))


def usual_formats(study: Study) -> list[str]:
    """All that the study allows, but for the videos, which take long."""
    names = _OF_PHOTOS if study.of_photos else FORMATS
    usual = [name for name in names if FORMATS[name].needs is not Needs.PICTURES]
    return [name for name in usual if FORMATS[name].suits(study)]


def export(study: Study, name: str, folder: Path) -> Path:
    """Write one of `FORMATS` into `folder`, atomically."""
    path = folder / FORMATS[name].file_name
    with atomic_path(path) as partial:
        FORMATS[name].write(study, partial)
    return path
