"""The nightly summary. The daemon runs it as a child, so that its memory is given back.

python -m sproutwatch.reports.summary DATA_DIR EXPERIMENT_ID
"""

import sys
from contextlib import ExitStack, closing
from pathlib import Path

from sproutwatch.analysis.sowing_sizes import with_sowing_sizes
from sproutwatch.errors import SproutwatchError
from sproutwatch.germination.counting import CountSchedule
from sproutwatch.learning.judging import with_lessons
from sproutwatch.reports.exports import FORMATS
from sproutwatch.reports.figures.pictures import write_photo_overlays
from sproutwatch.reports.study import Study
from sproutwatch.results.builder import load_results
from sproutwatch.results.model import Results
from sproutwatch.store.database import Store
from sproutwatch.store.experiments import find_experiment
from sproutwatch.store.state import Folder
from sproutwatch.util.files import atomic_path, write_atomically


def write_outputs(
    store: Store, results: Results, out: Path, schedule: CountSchedule | None = None
) -> Study:
    """Write the tables and the report. None is replaced until all have been made."""
    study = Study.of(store, results, schedule)
    of_time = () if study.of_photos else ("counts", "radicles")
    if study.of_photos:
        write_photo_overlays(store, results, out / "overlays")
    with ExitStack() as replacing:
        for name in ("seeds", "dishes", *of_time, "report"):
            partial = replacing.enter_context(atomic_path(out / FORMATS[name].file_name))
            FORMATS[name].write(study, partial)
    return study


def rewrite_outputs(store: Store, results: Results) -> None:
    """Bring a folder of `analyze` up to date, counted as it was the last time."""
    write_outputs(store, results, store.folder, Folder.read(store).schedule)


def write_summary(store: Store, experiment_id: str) -> Path:
    """Write an experiment's summary folder, and return its `summary.json`, which comes last."""
    experiment = find_experiment(store, experiment_id)
    folder = store.folder / "summaries" / experiment.id
    results = with_sowing_sizes(store, load_results(store, experiment))
    if not experiment.running:  # the daemon keeps up with the lessons of one that is
        results = with_lessons(store, results)
    study = write_outputs(store, results, folder)
    write_atomically(folder / "summary.json", study.summary_json())
    return folder / "summary.json"


def main(arguments: list[str]) -> None:
    if len(arguments) != 2:
        sys.exit("usage: python -m sproutwatch.reports.summary DATA_DIR EXPERIMENT_ID")
    try:
        with closing(Store(Path(arguments[0]))) as store:
            write_summary(store, arguments[1])
    except Exception as error:  # the daemon shows this one line in an alert
        kind = "" if isinstance(error, SproutwatchError) else f"{type(error).__name__}: "
        sys.exit(" ".join(f"{kind}{error}".split()))


if __name__ == "__main__":
    main(sys.argv[1:])
