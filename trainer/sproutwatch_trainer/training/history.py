"""What a run has done so far, as a table and as curves."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from sproutwatch.util.files import atomic_path, write_atomically
from sproutwatch.util.tables import csv_text
from sproutwatch_trainer.training.recipe import Stage


@dataclass
class History:
    """A loss for every step taken, and validation mAP50 by the number of steps taken before it."""

    losses: list[float] = field(default_factory=list)
    validation: dict[int, float] = field(default_factory=dict)

    @property
    def best_step(self) -> int:
        """Of equals the latest, which has learnt the most. With no validation, the last."""
        steps = sorted(self.validation, key=lambda step: (self.validation[step], step))
        return steps[-1] if steps else len(self.losses)

    @property
    def best_map50(self) -> float | None:
        return self.validation.get(self.best_step)

    def verdict(self) -> str:
        if self.best_map50 is None:
            return f"the last of {len(self.losses)} steps; no dishes were kept back to validate on"
        score = f"validation mAP50 {100 * self.best_map50:.1f}"
        if self.best_step == 0:
            return f"the starting model, unchanged: training did not better its {score}"
        start = f", from {100 * self.validation[0]:.1f}" if 0 in self.validation else ""
        return f"step {self.best_step} of {len(self.losses)}, {score}{start}"


def write_history(out: Path, history: History, stages: list[Stage]) -> None:
    parts = [stage.part for stage in stages for _ in range(stage.steps)]
    steps = [("start", None), *zip(parts, history.losses, strict=False)]
    rows = [
        {
            "step": step,
            "stage": part,
            "loss": loss,
            "validation_map50": history.validation.get(step),
        }
        for step, (part, loss) in enumerate(steps)
    ]
    write_records(out / "history.csv", rows)
    with atomic_path(out / "curves.png") as partial:
        _curves(history, np.array(parts[: len(history.losses)])).savefig(partial)


def write_records(path: Path, records: list[dict[str, Any]]) -> None:
    rows = [list(record.values()) for record in records]
    write_atomically(path, csv_text(list(records[0]), rows).encode())


def _curves(history: History, parts: np.ndarray) -> Figure:
    figure = Figure(figsize=(10, 3.6), layout="constrained")
    losses, scores = figure.subplots(1, 2, sharex=True)
    for part in dict.fromkeys(parts):
        steps = np.flatnonzero(parts == part)
        runs = np.array_split(steps, min(len(steps), 60))
        means = [np.mean(history.losses[run[0] : run[-1] + 1]) for run in runs]
        losses.plot([run.mean() + 1 for run in runs], means, label=part)
    losses.set(xlabel="step", ylabel="training loss", ylim=0)
    losses.legend(title="stage")
    scores.plot(list(history.validation), 100 * np.array([*history.validation.values()]), "o-")
    scores.set(xlabel="step", ylabel="validation mAP50")
    return figure
