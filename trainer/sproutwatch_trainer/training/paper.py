"""The whole study of Genze et al. (2020): every backbone on every species."""

from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

from sproutwatch.errors import SproutwatchError
from sproutwatch.vision.model import Model
from sproutwatch_trainer.datasets.splitting import Parts, Source, split_by_dish
from sproutwatch_trainer.evaluation.report import write_report
from sproutwatch_trainer.evaluation.scoring import evaluate
from sproutwatch_trainer.export.models import EvalSet, export_fp32
from sproutwatch_trainer.progress import say
from sproutwatch_trainer.training.distributed import ProcessGroup
from sproutwatch_trainer.training.history import write_records
from sproutwatch_trainer.training.loop import BEST
from sproutwatch_trainer.training.recipe import Recipe
from sproutwatch_trainer.training.search import search

_INTERVAL_H = 0.5


def repeat_paper(
    source: Source,
    backbones: list[str],
    recipe: Recipe,
    out: Path,
    group: ProcessGroup,
    trials: int,
) -> list[dict[str, Any]]:
    """The rows of the paper's Table 2, which `results.csv` gains as they come."""
    recipes = {backbone: replace(recipe, backbone=backbone) for backbone in backbones}
    # Every species is checked before the first is trained, which may take a day.
    species = {
        folder.name: split_by_dish(source.model_copy(update={"folders": [folder]}), recipe.seed)
        for folder in _species_folders(source.folders)
    }
    rows = []
    for name, parts in species.items():
        for backbone, own_recipe in recipes.items():
            say(f"{name}, {backbone}")
            run = out / name / backbone
            winner = search(parts, own_recipe, run, group, trials)
            tested = group.from_main(partial(_test, parts, run))
            rows.append({"species": name, "backbone": backbone} | asdict(winner) | tested)
            group.from_main(partial(write_records, out / "results.csv", rows))
    return rows


def _species_folders(roots: list[Path]) -> list[Path]:
    folders = sorted({path.parent.resolve() for root in roots for path in root.rglob("true_ann")})
    folders = [folder for folder in folders if "__MACOSX" not in folder.parts]
    if not folders:
        raise SproutwatchError(
            f"{roots[0]} is not the unpacked data set: no folder in it holds img/ and true_ann/"
        )
    if len({folder.name for folder in folders}) < len(folders):
        raise SproutwatchError("two species' folders have the same name; rename one")
    return folders


def _test(parts: Parts, run: Path) -> dict[str, Any]:
    model = run / "model.onnx"
    eval_set = EvalSet("validation dishes", parts.validation, parts.train)
    export_fp32(run / BEST, model, f"{run.parent.name}-{run.name}", eval_set)
    evaluation = evaluate(Model(model), parts.test, _INTERVAL_H)
    write_report(run / "report.html", evaluation)
    figures = evaluation.figures()
    names = ("map50", "class_error", "localisation_error", "dishes", "pictures")
    return {f"test_{name}": figures[name] for name in names}
