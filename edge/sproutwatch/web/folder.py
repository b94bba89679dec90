"""Serving a folder with no daemon behind it."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from sproutwatch.errors import SproutwatchError
from sproutwatch.learning.judging import with_lessons
from sproutwatch.reports.summary import rewrite_outputs
from sproutwatch.store.experiments import find_experiment
from sproutwatch.store.state import Folder
from sproutwatch.web.site import Site

log = logging.getLogger(__name__)

_PAUSE_S = 2


@contextmanager
def outputs_kept_current(site: Site) -> Iterator[None]:
    """The files that `analyze` wrote follow each edit, as a rig's summaries do."""
    # Read here, since the first edit may come before the thread has started.
    stopping, written = threading.Event(), find_experiment(site.store).revision
    thread = threading.Thread(target=_follow_edits, args=(site, written, stopping), name="outputs")
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join()


def _follow_edits(site: Site, written: int, stopping: threading.Event) -> None:
    last_round = not Folder.read(site.store).recording
    while not last_round:
        last_round = stopping.wait(_PAUSE_S)
        if (experiment := find_experiment(site.store)).revision != written:
            try:
                rewrite_outputs(site.store, with_lessons(site.store, site.results(experiment.id)))
                written = experiment.revision
            except (SproutwatchError, OSError) as error:  # a spreadsheet may hold a file open
                log.warning("the files in %s are out of date: %s", site.store.folder, error)
