"""From a checkpoint to ONNX files that the edge runs, each with its measured accuracy."""

import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path

import onnx

from sproutwatch.errors import SproutwatchError
from sproutwatch.util.files import write_atomically
from sproutwatch.util.images import read_rgb
from sproutwatch.vision.card import CARD_KEY, DISH_CROP_PX, ModelCard, OpinionWeights
from sproutwatch.vision.model import Model, pad_for_model
from sproutwatch_trainer.datasets.loading import load_samples
from sproutwatch_trainer.datasets.sample import Sample, task_of
from sproutwatch_trainer.datasets.splitting import SPLIT_FILE, load_parts, read_split, spread
from sproutwatch_trainer.evaluation.accuracy import map50_of
from sproutwatch_trainer.export.graphs import quantise, trace
from sproutwatch_trainer.export.parity import check_agreement, check_pictures
from sproutwatch_trainer.networks.checkpoints import load_checkpoint, save_checkpoint
from sproutwatch_trainer.networks.torch_model import card_for
from sproutwatch_trainer.synthetic.photo_sets import write_photos
from sproutwatch_trainer.synthetic.photos import Setting
from sproutwatch_trainer.synthetic.scene_sets import write_scenes

_SCORED_PICTURES, _CALIBRATION_PICTURES = 300, 32
# Far from the small seeds that people give to `synth`, so these scenes were not trained on.
_SCENE_SEED, _SCENES, _SCENE_PX = 990_001, 100, 256


@dataclass(frozen=True)
class EvalSet:
    """Pictures to measure accuracy on, and others to calibrate int8 on."""

    name: str
    scored: list[Sample]
    calibration: list[Sample]


@dataclass(frozen=True)
class Accuracy:
    map50: float
    pictures: int
    measured_on: str


def choose_eval_set(checkpoint: Path, data: list[Path], scratch: Path) -> EvalSet:
    """`data`, else the run's validation dishes, else new scenes, which are drawn in `scratch`."""
    if data:
        samples = load_samples(data)
        return EvalSet("the given labels", samples, samples)
    run = checkpoint.parent
    if (run / SPLIT_FILE).exists() and read_split(run).validation:
        parts = load_parts(run)
        return EvalSet("validation dishes", parts.validation, parts.train)
    count = _SCENES + _CALIBRATION_PICTURES
    if load_checkpoint(checkpoint)[0].masks:
        write_photos(scratch, count, _SCENE_SEED, Setting(heap_share=0.5))
    else:
        write_scenes(scratch, count, _SCENE_PX, _SCENE_SEED)
    scenes = load_samples([scratch])
    return EvalSet("new synthetic scenes", scenes[:_SCENES], scenes[_SCENES:])


def export_fp32(
    checkpoint: Path,
    out: Path,
    name: str,
    eval_set: EvalSet,
    check_px: int = DISH_CROP_PX,
    box_pad_px: float = 0,
    second_opinion: bool | None = None,
) -> Accuracy:
    """Nothing is written unless ONNX Runtime and torch give the same detections."""
    network, saved = load_checkpoint(checkpoint)
    card = card_for(network, name, saved["recipe"])
    if task_of(eval_set.scored) != card.task:
        raise SproutwatchError(f"{eval_set.name} are not for a {card.task} model")
    card.box_pad_px = box_pad_px
    if network.look:  # until it is calibrated itself, it reads most like the shipped detector
        card.onsets = Model().card.onsets
    own = [read_rgb(sample.image) for sample in spread(eval_set.scored, 2)]
    batches = [pad_for_model(rgb, card.size_multiple_px) for rgb in check_pictures(check_px) + own]
    graph = trace(network, batches[1])
    check_agreement(network, graph.SerializeToString(), batches)
    accuracy = _measure(graph, card, eval_set)
    if network.look and second_opinion is not False:
        advised = card.model_copy(update={"second_opinion": OpinionWeights()})
        with_opinion = _measure(graph, advised, eval_set)
        # A model that was fine-tuned on one lab's seeds may know them better than the opinion.
        if second_opinion or with_opinion.map50 >= accuracy.map50:
            card, accuracy = advised, with_opinion
    write_atomically(out, _with_card(graph, card, accuracy))
    return accuracy


def export_int8(fp32: Path, out: Path, eval_set: EvalSet, least_map50: float) -> Accuracy:
    """Int8 never gives the very same boxes, so its agreement is judged by its accuracy."""
    card = Model(fp32, task=task_of(eval_set.scored)).card
    card.name += "-int8"
    pictures = [read_rgb(one.image) for one in spread(eval_set.calibration, _CALIBRATION_PICTURES)]
    graph = quantise(fp32, [pad_for_model(rgb, card.size_multiple_px) for rgb in pictures])
    accuracy = _measure(graph, card, eval_set)
    if accuracy.map50 < least_map50:
        raise SproutwatchError(
            f"the int8 model's mAP50 is {100 * accuracy.map50:.1f}, and --max-loss allows no less "
            f"than {100 * least_map50:.1f}; it was not written"
        )
    write_atomically(out, _with_card(graph, card, accuracy))
    return accuracy


def export_weights(checkpoint: Path, out: Path) -> None:
    """Weights in fp16 and nothing else: a small file that `fit --from` can start with."""
    network, saved = load_checkpoint(checkpoint)
    save_checkpoint(out, network, saved["recipe"], half=True)


def _measure(graph: onnx.ModelProto, card: ModelCard, eval_set: EvalSet) -> Accuracy:
    samples = spread(eval_set.scored, _SCORED_PICTURES)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.onnx")
        path.write_bytes(_with_card(graph, card, None))
        map50 = map50_of(Model(path, task=card.task), samples)
    if map50 is None:
        raise SproutwatchError(f"{eval_set.name} hold no seeds to measure accuracy on")
    by_model = " (model-labelled)" if any(sample.model_labelled for sample in samples) else ""
    return Accuracy(map50, len(samples), eval_set.name + by_model)


def _with_card(graph: onnx.ModelProto, card: ModelCard, accuracy: Accuracy | None) -> bytes:
    recipe = card.recipe | {"accuracy": asdict(accuracy) if accuracy else None}
    text = card.model_copy(update={"recipe": recipe}).model_dump_json()
    onnx.helper.set_model_props(graph, {CARD_KEY: text})
    return graph.SerializeToString()
