"""The files that `analyze` and the nightly summary leave in a folder."""

from pathlib import Path

from sproutwatch.files import write_atomically
from sproutwatch.pipeline.results import Results
from sproutwatch.reports.counted import Counting
from sproutwatch.reports.dish_sheets import counts_sheet, dishes_sheet, seeds_sheet
from sproutwatch.reports.pictures import dish_pictures
from sproutwatch.reports.report import render_report
from sproutwatch.reports.summarising import summarise
from sproutwatch.reports.summary_model import Summary
from sproutwatch.store.database import Store
from sproutwatch.tables import csv_text

_TABLES = {"seeds.csv": seeds_sheet, "dishes.csv": dishes_sheet, "counts.csv": counts_sheet}


def write_outputs(
    store: Store, results: Results, out: Path, counting: Counting | None = None
) -> Summary:
    """All four are made before any is replaced, so that a failure leaves the old set whole."""
    counting, summary = counting or Counting(), summarise(store, results)
    texts = {name: csv_text(*sheet([summary], counting)) for name, sheet in _TABLES.items()}
    texts["report.html"] = render_report([summary], counting, dish_pictures(store, results))
    for name, text in texts.items():
        write_atomically(out / name, text.encode())
    return summary
