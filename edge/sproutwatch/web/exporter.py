"""Making one download in a short-lived process, which gives back the memory of fits and plots."""

import pickle
import sys
from pathlib import Path

from sproutwatch.errors import SproutwatchError
from sproutwatch.reports.exports import FORMATS
from sproutwatch.reports.study import Study
from sproutwatch.results.model import Results
from sproutwatch.store.database import Store
from sproutwatch.store.state import Folder

SUMMARY_FILE = "summary.json"


def write_download(folder: Path, results: Results, path: Path) -> None:
    """Make the file that `path` names. Tables are counted as `analyze` was told to count them."""
    store = Store(folder)
    if path.name == SUMMARY_FILE:
        path.write_bytes(Study.of(store, results).summary_json())
    else:
        [form] = [form for form in FORMATS.values() if form.file_name == path.name]
        form.write(Study.of(store, results, Folder.read(store).schedule), path)


if __name__ == "__main__":
    try:
        write_download(*pickle.load(sys.stdin.buffer))
    except SproutwatchError as error:
        sys.exit(str(error))
