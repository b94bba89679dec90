"""Making one download in a short-lived process, which gives back the memory of fits and plots."""

import pickle
import sys
from pathlib import Path

from sproutwatch.errors import SproutwatchError
from sproutwatch.reports.exports import FORMATS
from sproutwatch.reports.study import Study
from sproutwatch.results.model import Results
from sproutwatch.results.schedule import CountSchedule
from sproutwatch.results.summarising import with_statistics
from sproutwatch.store.database import Store

SUMMARY_FILE = "summary.json"


def write_download(folder: Path, results: Results, path: Path) -> None:
    """Tables are counted as `analyze` was told to, so they match the files that it wrote."""
    store = Store(folder)
    if path.name == SUMMARY_FILE:
        study = Study.of(store, results)
        path.write_bytes(with_statistics(study.summaries[0], study.statistics).to_json())
    else:
        [form] = [form for form in FORMATS.values() if form.file_name == path.name]
        form.write(Study.of(store, results, CountSchedule(**store.setting("counting", {}))), path)


if __name__ == "__main__":
    try:
        write_download(*pickle.load(sys.stdin.buffer))
    except SproutwatchError as error:
        sys.exit(str(error))
