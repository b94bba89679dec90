"""An evaluation as one HTML file."""

from collections import Counter
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from sproutwatch.util.files import write_atomically
from sproutwatch.vision.detections import CLASSES
from sproutwatch_trainer.evaluation import pictures
from sproutwatch_trainer.evaluation.metrics import BACKGROUND, Call
from sproutwatch_trainer.evaluation.scoring import Evaluation

_PAPER_INDICES = {
    "germ_percent": "Germination, %",
    "mean_germ_time": "Mean germination time, h",
    "t50_coolbear": "t50 (Coolbear), h",
    "germ_uncertainty": "Uncertainty, bits",
}
_GALLERY_TILES, _TILES_A_SEED, _SEED_PX = 24, 2, 48


def write_page(path: Path, template: str, **values: object) -> None:
    pages = Environment(
        loader=PackageLoader("sproutwatch_trainer", "evaluation"),
        autoescape=True,
        undefined=StrictUndefined,
    )
    write_atomically(path, pages.get_template(template).render(values).encode(errors="replace"))


def write_report(path: Path, evaluation: Evaluation) -> None:
    curves, samples = evaluation.curves, evaluation.samples
    write_page(
        path,
        "report.html",
        figures=evaluation.figures(),
        classes=[*CLASSES, "background"],
        precision_plot=pictures.precision_plot(evaluation.pairs),
        curves=curves,
        germination_plot=curves and pictures.germination_plot(curves),
        index_errors={row.index: row for row in curves.index_errors()} if curves else {},
        paper_indices=_PAPER_INDICES,
        mistakes=[
            (
                call,
                samples[call.picture].image.name,
                pictures.mistake_tile(samples[call.picture], call),
            )
            for call in worst_mistakes(evaluation)
        ],
    )


def worst_mistakes(evaluation: Evaluation) -> list[Call]:
    """The surest first, and few of any one seed: it is often wrong in frame after frame."""
    wrong = [call for call in evaluation.calls if call.true_class != call.found_class]
    # A badly fitting box counts as a miss and as an invention, and one picture shows both.
    misfits = {_box_key(call) for call in wrong if call.found_class == BACKGROUND}
    wrong = [
        call for call in wrong if call.true_class != BACKGROUND or _box_key(call) not in misfits
    ]
    shown: Counter[tuple] = Counter()
    worst = []
    for call in sorted(wrong, key=lambda call: -call.certainty):
        xyxy = next(box for box in (call.true_xyxy, call.found_xyxy) if box is not None)
        seed = (evaluation.samples[call.picture].dish, *((xyxy[:2] + xyxy[2:]) / 2 // _SEED_PX))
        shown[seed] += 1
        if shown[seed] <= _TILES_A_SEED:
            worst.append(call)
    return worst[:_GALLERY_TILES]


def _box_key(call: Call) -> tuple[int, str]:
    return call.picture, str(call.found_xyxy)
