"""`sproutwatch detect`: the seeds in single pictures."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sproutwatch.cli.options import ModelFile
from sproutwatch.errors import SproutwatchError

if TYPE_CHECKING:
    import numpy as np

    from sproutwatch.vision.detections import Detections
    from sproutwatch.vision.model import Model


def detect(
    images: Annotated[list[Path], typer.Argument(help="Crops of dishes, or photos of any size.")],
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
    overlays: Annotated[
        Path | None, typer.Option(help="A folder for the pictures, with boxes and radicles drawn.")
    ] = None,
    model: ModelFile = None,
) -> None:
    """Find the seeds in pictures, and say which have germinated."""
    from sproutwatch.analysis.inference import on_all_cores
    from sproutwatch.vision.model import Model

    detector = Model(model, threads=1 if len(images) > 1 else 0)

    def detect_one(index: int) -> dict[str, Any] | str:
        # Numbered, since pictures in different folders often share a name.
        overlay = overlays and overlays / f"{index + 1}-{images[index].stem}.jpg"
        return _detect(images[index], detector, min_score, raw, overlay)

    found = list(on_all_cores(detect_one, range(len(images))))
    good = [entry for entry in found if isinstance(entry, dict)]
    if good:
        typer.echo(json.dumps(good) if as_json else "\n".join(_describe(one, raw) for one in good))
    if problems := [entry for entry in found if isinstance(entry, str)]:
        raise SproutwatchError("; ".join(problems))


def _describe(entry: dict[str, Any], raw: bool) -> str:
    labels = [detection["label"] for detection in entry["detections"]]
    noun = "boxes" if raw else "seeds"
    return f"{entry['image']}: {len(labels)} {noun}, {labels.count('germinated')} germinated"


def _detect(
    path: Path, model: "Model", min_score: float | None, raw: bool, overlay: Path | None
) -> dict[str, Any] | str:
    """The picture's entry, or what is wrong with it: one bad file does not cost the others."""
    from sproutwatch.util.images import UnreadablePictureError, read_rgb
    from sproutwatch.vision.detections import CLASSES
    from sproutwatch.vision.finder import find_in_picture

    try:
        finds = find_in_picture(rgb := read_rgb(path), model)
    except OSError as error:
        return f"{path}: {error.strerror}"
    except SproutwatchError as error:
        return str(error) if isinstance(error, UnreadablePictureError) else f"{path}: {error}"
    if not raw:
        finds = finds.deduplicated(model.card.min_score if min_score is None else 0)
    found = finds.in_picture()
    if overlay:
        _write_overlay(overlay, rgb, found[found.class_scores.max(axis=1) >= (min_score or 0)])
    detections = [
        {
            "box": [round(edge, 1) for edge in box],
            "label": CLASSES[index],
            "score": round(scores[index], 6),
        }
        for box, scores in zip(found.xyxy.tolist(), found.class_scores.tolist(), strict=True)
        for index in ((0, 1) if raw else (int(scores[1] >= scores[0]),))
        if scores[index] >= (min_score or 0)
    ]
    return {"image": str(path), "detections": sorted(detections, key=lambda row: -row["score"])}


def _write_overlay(path: Path, rgb: "np.ndarray", seeds: "Detections") -> None:
    from sproutwatch.reports.figures.overlays import annotate_detections
    from sproutwatch.util.files import write_atomically
    from sproutwatch.util.images import encode_jpeg

    write_atomically(path, encode_jpeg(annotate_detections(rgb, seeds)))
