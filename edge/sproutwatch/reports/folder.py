"""The files that `analyze` and the nightly summary leave in a folder."""

from contextlib import ExitStack
from pathlib import Path

from sproutwatch.files import atomic_path
from sproutwatch.pipeline.results import Results
from sproutwatch.reports.counted import Counting
from sproutwatch.reports.exports import FORMATS
from sproutwatch.reports.study import Study
from sproutwatch.store.database import Store


def write_outputs(
    store: Store, results: Results, out: Path, counting: Counting | None = None
) -> Study:
    """All are made before any is replaced, so that a failure leaves the old set whole."""
    study = Study.of(store, results, counting)
    with ExitStack() as replacing:
        for name in ("seeds", "dishes", "counts", "radicles", "report"):
            partial = replacing.enter_context(atomic_path(out / FORMATS[name].file_name))
            FORMATS[name].write(study, partial)
    return study


def rewrite_outputs(store: Store, results: Results) -> None:
    """Bring a folder of `analyze` up to date, counted as it was the last time."""
    write_outputs(store, results, store.folder, Counting(**store.setting("counting", {})))
