"""Giving a detector's card an onset model that is fitted to that detector."""

from pathlib import Path

import onnx

from sproutwatch.analysis.inference import on_all_cores
from sproutwatch.errors import SproutwatchError
from sproutwatch.util.files import write_atomically
from sproutwatch.vision.card import CARD_KEY
from sproutwatch.vision.model import Model
from sproutwatch_trainer.calibration.courses import Course, detect_time_lapse, follow_seeds
from sproutwatch_trainer.calibration.fitting import OnsetScore, fit_onset_model, score_onset_model
from sproutwatch_trainer.calibration.time_lapses import keep_time_lapse
from sproutwatch_trainer.progress import tracked

# One dish in this many is held out of a first fit, to score it.
_HELD_OUT_EVERY = 5


def calibrate_model(path: Path, frames: Path, dish_count: int) -> OnsetScore:
    """Rewrite the card of the model at `path`. Time-lapses are drawn in `frames`, or found there.

    The score is on dishes that were held out. The card's model is then fitted on all of them.
    """
    model = Model(path, threads=1)

    def courses_of(number: int) -> list[Course]:
        folder = frames / f"{number:03}"
        truth = keep_time_lapse(folder, number)
        return follow_seeds(detect_time_lapse(folder, truth, model), truth)

    followed = tracked(on_all_cores(courses_of, range(dish_count)), "dishes", total=dish_count)
    dishes = [courses for courses in followed if courses]
    if len(dishes) < max(dish_count / 2, 2):
        raise SproutwatchError(
            f"{path} finds the seeds of only {len(dishes)} of {dish_count} drawn dishes, "
            "so it cannot be calibrated on them"
        )
    held_out = [course for dish in dishes[::_HELD_OUT_EVERY] for course in dish]
    others = [dish for number, dish in enumerate(dishes) if number % _HELD_OUT_EVERY]
    score = score_onset_model(fit_onset_model(others), held_out)

    card = model.card.model_copy(update={"onsets": fit_onset_model(dishes)})
    graph = onnx.load(path)
    onnx.helper.set_model_props(graph, {CARD_KEY: card.model_dump_json()})
    write_atomically(path, graph.SerializeToString())
    return score
