"""Commands that score, export and calibrate a trained model."""

import json
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sproutwatch.errors import SproutwatchError
from sproutwatch_trainer.cli import options

if TYPE_CHECKING:
    from sproutwatch_trainer.export.models import Accuracy


def evaluate(
    data: Annotated[
        list[Path], typer.Argument(help="Folders of labels, or a run's folder for its test dishes.")
    ],
    model: Annotated[Path | None, typer.Option(help="An ONNX file. [default: shipped]")] = None,
    out: Annotated[Path, typer.Option(help="The HTML report.")] = Path("evaluation.html"),
    interval: Annotated[
        str | None, typer.Option(help="Between numbered frames, like 30m; gives the curves.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")] = False,
    dish_pattern: options.DishPattern = None,
    skip_bad: options.SkipBad = False,
) -> None:
    """Score an exported model with the code that runs it on a rig, or on masks in `measure`."""
    from sproutwatch.util.times import HOUR_S, parse_duration_s
    from sproutwatch.vision.model import Model
    from sproutwatch_trainer.datasets.sample import task_of
    from sproutwatch_trainer.datasets.splitting import Source
    from sproutwatch_trainer.evaluation import mask_report, report, scoring

    _require_suffix(out, ".html")
    interval_h = parse_duration_s(interval) / HOUR_S if interval else None
    source = Source(folders=data, dish_pattern=dish_pattern, skip_bad=skip_bad)
    samples = scoring.samples_to_score(source)
    if task_of(samples) == "measuring":
        masks = mask_report.evaluate_masks(Model(model, task="measuring"), samples)
        masks.write_report(out)
        typer.echo(json.dumps(masks.figures) if as_json else f"{out}: {masks.summary()}")
        return
    evaluation = scoring.evaluate(Model(model), samples, interval_h)
    report.write_report(out, evaluation)
    typer.echo(json.dumps(evaluation.figures()) if as_json else f"{out}: {evaluation.summary()}")


def export(
    checkpoint: Annotated[Path, typer.Argument(help="A checkpoint, or a run's folder.")],
    out: Annotated[Path, typer.Option(help="The ONNX file.")],
    name: options.ModelName = "custom",
    data: Annotated[
        list[Path] | None,
        typer.Option(help="Labels to measure on. [default: the run's validation dishes]"),
    ] = None,
    int8: Annotated[bool, typer.Option("--int8", help="Also write OUT as *.int8.onnx.")] = False,
    max_loss: Annotated[float, typer.Option(min=0, help="Points of mAP50 that int8 may cost.")] = 2,
    box_pad: Annotated[
        float, typer.Option(min=0, max=20, help="Pixels to add round each reported box.")
    ] = 0,
    second_opinion: Annotated[
        bool | None, typer.Option(help="On doubtful seeds. [default: if it measures no worse]")
    ] = None,
    weights: Annotated[
        Path | None, typer.Option(help="Also write fp16 weights here, for `fit --from`.")
    ] = None,
) -> None:
    """Write a checkpoint as ONNX, once both give the same detections, and measure its accuracy."""
    _require_suffix(out, ".onnx")
    from sproutwatch_trainer.export import models as exporter
    from sproutwatch_trainer.training.loop import BEST

    checkpoint = checkpoint / BEST if checkpoint.is_dir() else checkpoint
    if not checkpoint.is_file():
        raise SproutwatchError(f"there is no checkpoint {checkpoint}")
    if weights and weights.resolve() in (checkpoint.resolve(), out.resolve()):
        raise SproutwatchError(f"--weights would overwrite {weights}")
    with tempfile.TemporaryDirectory() as scratch:
        eval_set = exporter.choose_eval_set(checkpoint, data or [], Path(scratch))
        accuracy = exporter.export_fp32(
            checkpoint, out, name, eval_set, box_pad_px=box_pad, second_opinion=second_opinion
        )
        _announce(out, accuracy)
        if weights:
            exporter.export_weights(checkpoint, weights)
        if int8:
            small, least = out.with_suffix(".int8.onnx"), accuracy.map50 - max_loss / 100
            _announce(small, exporter.export_int8(out, small, eval_set, least))


def calibrate(
    model: Annotated[Path, typer.Argument(help="An exported detector, whose card is rewritten.")],
    frames: Annotated[
        Path | None, typer.Option(help="Keep the drawn time-lapses here, to use them again.")
    ] = None,
    dishes: Annotated[int, typer.Option(min=2, help="How many time-lapses to fit on.")] = 104,
) -> None:
    """Fit how onsets are found from this detector's evidence, on drawn time-lapses."""
    from sproutwatch_trainer.calibration.calibrate import calibrate_model

    if not model.is_file():
        raise SproutwatchError(f"there is no model {model}")
    with tempfile.TemporaryDirectory() as scratch:
        score = calibrate_model(model, frames or Path(scratch), dishes)
    typer.echo(
        f"{model}: of {score.seeds} held-out drawn seeds, {score.right_calls:.1%} are rightly "
        f"called, and {score.within_a_picture:.1%} of their onsets are within a picture"
    )


def _require_suffix(out: Path, suffix: str) -> None:
    if out.suffix != suffix:
        raise SproutwatchError(f"--out must name a file that ends in {suffix}, not {out}")


def _announce(model: Path, accuracy: "Accuracy") -> None:
    typer.echo(
        f"{model}: {model.stat().st_size / 1e6:.1f} MB, mAP50 {100 * accuracy.map50:.1f} "
        f"on {accuracy.pictures} pictures of {accuracy.measured_on}"
    )
