"""From a reviewed experiment to a fine-tuned model, and whether that is any better."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sproutwatch.errors import SproutwatchError
from sproutwatch.experiment import Experiment
from sproutwatch.results.builder import load_results
from sproutwatch.store.database import Store
from sproutwatch.util.files import write_atomically
from sproutwatch.vision.model import Model
from sproutwatch_trainer.datasets.experiments import write_training_set
from sproutwatch_trainer.datasets.loading import load_samples
from sproutwatch_trainer.datasets.splitting import Source, split_by_dish
from sproutwatch_trainer.evaluation.metrics import confusion_matrix
from sproutwatch_trainer.evaluation.report import write_report
from sproutwatch_trainer.evaluation.scoring import Evaluation, evaluate
from sproutwatch_trainer.export.models import EvalSet, export_fp32
from sproutwatch_trainer.training import loop
from sproutwatch_trainer.training.distributed import ProcessGroup
from sproutwatch_trainer.training.recipe import Recipe

# One to train on, one to choose the checkpoint, and one that neither has seen.
_MIN_DISHES = 3


@dataclass(frozen=True)
class FineTuned:
    """The new `model`, and how the shipped one and it did on dishes that took no part in training.

    It is `unchanged` if no checkpoint beat the starting one. `reviewed` of the experiment's `seeds`
    have a verdict.
    """

    model: Path
    before: Evaluation
    after: Evaluation
    unchanged: bool
    reviewed: int
    seeds: int

    @property
    def is_better(self) -> bool:
        return not self.unchanged and _mistakes(self.after) < _mistakes(self.before)

    def account(self) -> Iterator[str]:
        yield "On held-out dishes:"
        for when, scored in (("before", self.before), ("after", self.after)):
            yield f"  {when}: {_mistakes(scored)} mistakes; {scored.summary()}"
        if self.reviewed < self.seeds:
            yield (
                f"Only {self.reviewed} of {self.seeds} seeds were reviewed. The others' labels are "
                "the old model's calls, which flatters it and teaches its mistakes."
            )
        if self.is_better:
            yield f"The new model is better. Give it to a command as `--model {self.model}`,"
            yield f"or copy it to the rig and run `sproutwatch model install {self.model.name}`."
        else:
            yield f"The new model, {self.model}, is no better. Keep the one that you have."


def fine_tune(
    store: Store,
    experiment: Experiment,
    out: Path,
    name: str,
    per_dish: int,
    recipe: Recipe,
    group: ProcessGroup,
) -> FineTuned:
    """Label, fit, export and score, all in `out`. The same call again resumes it."""
    seeds = [seed for dish in load_results(store, experiment).dishes for seed in dish.candidates]
    labels = _label_once(store, experiment, out, per_dish)
    if (dishes := len({sample.dish for sample in load_samples([labels])})) < _MIN_DISHES:
        raise SproutwatchError(
            f"fine-tuning needs {_MIN_DISHES} dishes that are fit to train on, and has {dishes}; "
            "`sproutwatch learn` works with fewer"
        )
    parts, run = split_by_dish(Source(folders=[labels]), recipe.seed), out / "run"
    history = loop.fit(parts, recipe, run, group)
    model = out / f"{name}.onnx"
    validation = EvalSet("validation dishes", parts.validation, parts.train)
    export_fp32(run / loop.BEST, model, name, validation)
    before, after = (evaluate(Model(path), parts.test) for path in (None, model))
    write_report(out / "before.html", before)
    write_report(out / "after.html", after)
    reviewed = sum(bool(seed.corrections) for seed in seeds)
    return FineTuned(model, before, after, history.best_step == 0, reviewed, len(seeds))


def _label_once(store: Store, experiment: Experiment, out: Path, per_dish: int) -> Path:
    """The training set in `out`, which is written unless this very one is there already."""
    labels, partial, origin = out / "labels", out / ".partial-labels", out / "origin.txt"
    stated = f"experiment {experiment.id}, revision {experiment.revision}, {per_dish} a dish\n"
    if origin.is_file() and labels.is_dir():
        if origin.read_text() != stated:
            raise SproutwatchError(
                f"{out} was begun from other verdicts or options; choose another --out"
            )
        return labels
    if out.exists() and set(out.iterdir()) - {partial, origin}:
        raise SproutwatchError(f"{out} is not empty; choose another --out")
    shutil.rmtree(partial, ignore_errors=True)
    write_training_set(store, experiment.id, partial, per_dish)
    write_atomically(origin, stated.encode())
    return partial.rename(labels)


def _mistakes(evaluation: Evaluation) -> int:
    """The seeds, over all pictures, that were missed, invented or wrongly classed."""
    counts = confusion_matrix(evaluation.calls)
    return int(counts.sum() - np.trace(counts))
