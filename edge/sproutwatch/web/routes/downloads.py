"""Every export at a stable address. Each is made when asked for, so none is ever out of date."""

import pickle
import tempfile
import threading
from pathlib import Path
from typing import Any

from flask import Blueprint, Response, send_file
from werkzeug.exceptions import NotFound, ServiceUnavailable

from sproutwatch.errors import SproutwatchError
from sproutwatch.reports.exports import FORMATS
from sproutwatch.reports.study import Study
from sproutwatch.results.model import Results
from sproutwatch.util.child import run_module
from sproutwatch.web.exporter import SUMMARY_FILE
from sproutwatch.web.site import results_of, site

routes = Blueprint("downloads", __name__)

_FILES = {
    SUMMARY_FILE: "the summary that is published every night",
    **{form.file_name: form.description for form in FORMATS.values()},
}
_MAX_EXPORT_S = 1800
# The report styles itself inline, and needs no script.
_REPORT_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox"
# One at a time, for a small board's memory; and few may wait, or the page would have no threads.
_making, _admitted = threading.Lock(), threading.BoundedSemaphore(4)


@routes.get("/api/experiments/<key>/downloads")
def listing(key: str) -> dict[str, Any]:
    results = results_of(key)
    study = Study.of(site().store, results)
    unsuited = {form.file_name for form in FORMATS.values() if not form.suits(study)}
    files = [
        {
            "file": name,
            "address": f"experiments/{results.experiment.id}/{name}",
            "description": description,
            "available": name not in unsuited,
        }
        for name, description in _FILES.items()
    ]
    return {"files": files}


@routes.get("/experiments/<key>/<file_name>")
def download(key: str, file_name: str) -> Response:
    if file_name not in _FILES:
        raise NotFound(f"there is no {file_name}; there are {', '.join(_FILES)}")
    results = results_of(key)
    with tempfile.TemporaryDirectory(prefix="sproutwatch-") as folder:
        _make_in_turn(results, Path(folder, file_name))
        made = Path(folder, file_name).open("rb")  # noqa: SIM115 (it outlives its name, until sent)
    name, page = f"{results.experiment.id}-{file_name}", file_name.endswith(".html")
    response = send_file(made, download_name=name, as_attachment=not page)
    response.headers["Content-Security-Policy"] = _REPORT_POLICY
    return response


def _make_in_turn(results: Results, path: Path) -> None:
    if not _admitted.acquire(blocking=False):
        raise ServiceUnavailable("other downloads are being made; try again", retry_after=10)
    try:
        with _making:
            given = pickle.dumps((site().store.folder, results, path))
            run_module("sproutwatch.web.exporter", given=given, timeout_s=_MAX_EXPORT_S)
    except SproutwatchError as error:
        raise SproutwatchError(f"{path.name} cannot be made: {error}") from None
    finally:
        _admitted.release()
