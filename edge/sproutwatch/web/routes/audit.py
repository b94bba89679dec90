"""The blind audit's routes. Until the last answer, nothing in them depends on the model's calls."""

from dataclasses import asdict
from typing import Annotated, Any

from flask import Blueprint, Response
from pydantic import Field

from sproutwatch.experiments import audit
from sproutwatch.results.model import Results
from sproutwatch.store.audits import Answer, Drawn, read_audit
from sproutwatch.util.tables import csv_text
from sproutwatch.web.routes.pictures import seed_strip
from sproutwatch.web.site import Form, read_form, results_of, site

routes = Blueprint("audit", __name__)


class DrawForm(Form):
    seeds: Annotated[int, Field(ge=1, le=1000)]


class AnswerForm(Form):
    position: int
    answer: Answer | None
    frame: int | None = None


@routes.get("/api/experiments/<key>/audit")
def progress(key: str) -> dict[str, Any]:
    results = results_of(key)
    sample = read_audit(site().store, results.experiment)
    position = audit.next_to_answer(results, sample)
    return {
        "drawn": len(sample),
        "position": position,
        "strip": None if position is None else _strip(results, sample[position]),
        "result": _result(results, sample) if sample and position is None else None,
    }


def _strip(results: Results, drawn: Drawn) -> dict[str, Any]:
    located = results.locate(drawn)
    assert located is not None
    dish, first_place = located
    return seed_strip(results, dish, first_place, audit.frames_shown(dish, drawn))


def _result(results: Results, sample: list[Drawn]) -> dict[str, Any]:
    rows = audit.compare(results, sample)
    return asdict(audit.agreement_of(rows)) | {
        "unsure": sum(row.outcome == "unsure" for row in rows),
        "not_found": sum(row.outcome == "not_found" for row in rows),
        "reviewed_before": sum(row.reviewed_before for row in rows),
        "models": [*results.models, *(lesson.id for lesson in results.lessons)],
    }


@routes.post("/api/experiments/<key>/audit")
def draw(key: str) -> dict[str, Any]:
    audit.draw_seeds(site().store, results_of(key), read_form(DrawForm).seeds)
    return {}


@routes.post("/api/experiments/<key>/audit/answers")
def answer(key: str) -> dict[str, Any]:
    form = read_form(AnswerForm)
    audit.record_answer(site().store, results_of(key), form.position, form.answer, form.frame)
    return {}


@routes.get("/experiments/<key>/audit.csv")
def table(key: str) -> Response:
    results = results_of(key)
    rows = audit.compare(results, read_audit(site().store, results.experiment))
    return Response(csv_text(audit.Compared._fields, rows), mimetype="text/csv")
