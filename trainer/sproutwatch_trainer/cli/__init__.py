"""The `sproutwatch-train` command. Commands import the library when they run."""

import sys
from importlib.util import find_spec

import typer

from sproutwatch.cli.entry import run_app
from sproutwatch_trainer.cli.data import check, label, synth
from sproutwatch_trainer.cli.fine_tuning import fine_tune
from sproutwatch_trainer.cli.models import calibrate, evaluate, export
from sproutwatch_trainer.cli.opinion import export_opinion, fit_opinion
from sproutwatch_trainer.cli.training import fit, paper, search

_EXTRA = ("onnx", "optuna", "pycocotools", "timm", "torch", "torchvision")

app = typer.Typer(
    help="Train, score and export models for Sproutwatch.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (
    fine_tune,
    synth,
    label,
    check,
    fit,
    fit_opinion,
    search,
    paper,
    evaluate,
    export,
    export_opinion,
    calibrate,
):
    app.command()(command)


def main() -> None:
    if not all(find_spec(name) for name in _EXTRA):
        sys.exit("error: the trainer needs its extra; in the checkout, run: pip install '.[train]'")
    run_app(app)
