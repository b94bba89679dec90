"""`sproutwatch detect`: the seeds in single pictures."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sproutwatch.cli.options import ModelFile
from sproutwatch.errors import SproutwatchError

if TYPE_CHECKING:
    from sproutwatch.vision.model import Model


def detect(
    images: Annotated[list[Path], typer.Argument(help="At about 600 px to an 85 mm dish.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print every box, as JSON.")] = False,
    min_score: Annotated[
        float | None,
        typer.Option(
            min=0, max=1, help="Leave out lower scores. Default: none but the model's cut."
        ),
    ] = None,
    raw: Annotated[
        bool, typer.Option("--raw", help="Each class's boxes, before deduplication.")
    ] = False,
    model: ModelFile = None,
) -> None:
    """Find the seeds in pictures, and say which have germinated."""
    from sproutwatch.pipeline.looking import on_all_cores
    from sproutwatch.vision.model import Model

    detector = Model(model, threads=1 if len(images) > 1 else 0)
    found = list(on_all_cores(lambda path: _detect(path, detector, min_score, raw), images))
    good = [entry for entry in found if isinstance(entry, dict)]
    if as_json and good:
        typer.echo(json.dumps(good))
    for entry in [] if as_json else good:
        labels = [detection["label"] for detection in entry["detections"]]
        noun = "boxes" if raw else "seeds"
        typer.echo(
            f"{entry['image']}: {len(labels)} {noun}, {labels.count('germinated')} germinated"
        )
    if problems := [entry for entry in found if isinstance(entry, str)]:
        raise SproutwatchError("; ".join(problems))


def _detect(path: Path, model: "Model", min_score: float | None, raw: bool) -> dict[str, Any] | str:
    """The picture's entry, or what is wrong with it: one bad file does not cost the others."""
    from sproutwatch.detections import CLASSES
    from sproutwatch.images import UnreadablePictureError, read_rgb
    from sproutwatch.vision.deduplicate import deduplicate

    try:
        found = model.detect(read_rgb(path))
    except OSError as error:
        return f"{path}: {error.strerror}"
    except SproutwatchError as error:
        return str(error) if isinstance(error, UnreadablePictureError) else f"{path}: {error}"
    if not raw:
        found = deduplicate(found, model.card.min_score if min_score is None else 0)
    detections = [
        {
            "box": [round(edge, 1) for edge in box],
            "label": CLASSES[at],
            "score": round(scores[at], 6),
        }
        for box, scores in zip(found.xyxy.tolist(), found.class_scores.tolist(), strict=True)
        for at in ((0, 1) if raw else (int(scores[1] >= scores[0]),))
        if scores[at] >= (min_score or 0)
    ]
    return {"image": str(path), "detections": sorted(detections, key=lambda row: -row["score"])}
