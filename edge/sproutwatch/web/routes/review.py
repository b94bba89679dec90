"""The Review view's routes. A seed is named by dish and first place, which outlive its number."""

from typing import Annotated, Any

from flask import Blueprint, request
from pydantic import Field

from sproutwatch.errors import SproutwatchError
from sproutwatch.experiment import Verdict
from sproutwatch.experiments import review
from sproutwatch.flags import SeedFlag
from sproutwatch.results.model import SeedResult
from sproutwatch.web.routes.pictures import seed_strip
from sproutwatch.web.site import Form, Text, dish_named, read_form, results_of, site

routes = Blueprint("review", __name__, url_prefix="/api/experiments/<key>")


class Place(Form):
    dish: str
    x: float
    y: float


class SeedQuery(Place):
    """A place in the dish's first good frame, or else in `frame`."""

    frame: int | None = None


class VerdictForm(Place):
    kind: Verdict
    frame: int | None = None
    seen_frame: int | None = None
    reason: Text = ""


class UndoForm(Form):
    ids: Annotated[list[int], Field(min_length=1)]


@routes.get("/seeds")
def queue(key: str) -> dict[str, Any]:
    rows = [
        {
            "dish": dish.name,
            "seed": seed.number,
            "x": seed.x,
            "y": seed.y,
            "state": seed.review_state,
        }
        for dish, seed in review.review_queue(results_of(key))
    ]
    return {"seeds": rows}


@routes.get("/seed")
def one_seed(key: str) -> dict[str, Any]:
    """A seed's call and pictures. `call` is null where there is none; a verdict would add it."""
    query, results = SeedQuery.model_validate(request.args.to_dict()), results_of(key)
    dish = dish_named(results, query.dish)
    places, place = dish.locator, complex(query.x, query.y)
    if query.frame is not None:
        if query.frame not in places.poses:
            raise SproutwatchError(f"frame {query.frame} gives no evidence on dish {dish.name}")
        place = places.carry(place, query.frame, places.first_frame)
    seed = dish.seed_at(place)
    return {
        "dish": dish.name,
        "x": seed.x if seed else place.real,
        "y": seed.y if seed else place.imag,
        "call": seed and _call(seed),
        "strip": seed_strip(results, dish, place),
    }


def _call(seed: SeedResult) -> dict[str, Any]:
    shown = {"onset_frame", "model_onset_frame", "last_ungerminated_h", "germinated_h"}
    return seed.model_dump(include=shown | {"confidence", "excluded", "rejected"}) | {
        "seed": seed.number,
        "notes": {flag: SeedFlag(flag).text for flag in seed.flags},
        "corrections": [{"id": one.id, "kind": one.kind} for one in seed.corrections],
    }


@routes.post("/corrections")
def correct(key: str) -> dict[str, Any]:
    form, results = read_form(VerdictForm), results_of(key)
    dish, place = dish_named(results, form.dish), complex(form.x, form.y)
    frame, seed = form.frame, dish.seed_at(place)
    if form.kind is Verdict.ACCEPT and seed and "frame" not in form.model_fields_set:
        frame = seed.onset_frame
    verdict = form.kind, frame, form.seen_frame, form.reason
    return {"ids": [review.record_verdict(site().store, results, dish, place, *verdict)]}


@routes.post("/undo")
def undo(key: str) -> dict[str, Any]:
    review.undo(site().store, results_of(key), read_form(UndoForm).ids)
    return {}
