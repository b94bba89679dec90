"""The paper's random search over learning rate and dropout, judged on validation alone."""

import shutil
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path

import optuna
from optuna.distributions import BaseDistribution, FloatDistribution
from optuna.storages import JournalStorage
from optuna.storages.journal import JournalFileBackend
from optuna.trial import FrozenTrial, TrialState

from sproutwatch.errors import SproutwatchError
from sproutwatch.util.files import atomic_path
from sproutwatch_trainer.datasets.splitting import SPLIT_FILE, Parts
from sproutwatch_trainer.progress import say
from sproutwatch_trainer.training.distributed import ProcessGroup
from sproutwatch_trainer.training.history import write_records
from sproutwatch_trainer.training.loop import BEST, fit
from sproutwatch_trainer.training.optimiser import DivergedError
from sproutwatch_trainer.training.recipe import Recipe

_SPACE: dict[str, BaseDistribution] = {
    "learning_rate": FloatDistribution(3e-5, 3e-3, log=True),
    "dropout": FloatDistribution(0.0, 0.5),
}


@dataclass(frozen=True)
class Winner:
    trial: int
    learning_rate: float
    dropout: float
    validation_map50: float


def search(parts: Parts, recipe: Recipe, out: Path, group: ProcessGroup, trials: int) -> Winner:
    """Leave the best trial's model in `out`. Run again, it resumes, or adds more trials."""
    if not parts.validation:
        raise SproutwatchError("a search chooses on validation dishes, so it needs --hold-out")
    for number in range(trials):
        trial = group.from_main(partial(_trial, out, number, recipe.seed))
        if trial.state == TrialState.FAIL:
            continue
        say(f"trial {number + 1} of {trials}: " + _in_words(trial))
        try:
            # A finished trial returns at once, having checked that the settings are still its own.
            map50 = fit(
                parts, replace(recipe, **trial.params), _folder(out, number), group
            ).best_map50
        except DivergedError as error:
            say(str(error))
            map50 = None
        group.from_main(partial(_record, out, number, map50))
    return group.from_main(partial(_select_best, out))


def _study(out: Path, sampler: optuna.samplers.BaseSampler | None = None) -> optuna.Study:
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    out.mkdir(parents=True, exist_ok=True)
    storage = JournalStorage(JournalFileBackend(str(out / "search.log")))
    return optuna.create_study(
        storage=storage,
        sampler=sampler,
        study_name="search",
        direction="maximize",
        load_if_exists=True,
    )


def _trial(out: Path, number: int, seed: int) -> FrozenTrial:
    # One seed for the whole search would draw its first values again after every restart.
    study = _study(out, optuna.samplers.RandomSampler((1000 * seed + number) % 2**32))
    if number == len(study.trials):
        study.ask(_SPACE)
    return study.trials[number]


def _record(out: Path, number: int, map50: float | None) -> None:
    state = TrialState.FAIL if map50 is None else TrialState.COMPLETE
    _study(out).tell(number, map50, state, skip_if_finished=True)


def _select_best(out: Path) -> Winner:
    scored = [
        Winner(
            trial.number + 1, trial.params["learning_rate"], trial.params["dropout"], trial.value
        )
        for trial in _study(out).trials
        if trial.value is not None
    ]
    if not scored:
        raise SproutwatchError("every trial diverged; run again with more --trials")
    write_records(out / "trials.csv", [asdict(trial) for trial in scored])
    winner = max(scored, key=lambda trial: trial.validation_map50)
    for name in (BEST, SPLIT_FILE):
        with atomic_path(out / name) as copy:
            shutil.copyfile(_folder(out, winner.trial - 1) / name, copy)
    return winner


def _folder(out: Path, number: int) -> Path:
    return out / f"trial-{number + 1}"


def _in_words(trial: FrozenTrial) -> str:
    return ", ".join(f"{name} {value:.2g}" for name, value in trial.params.items())
