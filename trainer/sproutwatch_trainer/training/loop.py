"""Training in stages, each with its own schedule. An interrupted run goes on where it stopped."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.utils.data import DataLoader

from sproutwatch.errors import SproutwatchError
from sproutwatch.util.files import write_atomically
from sproutwatch.util.images import UnreadablePictureError
from sproutwatch_trainer.datasets.pseudo_labels import completed, is_complete
from sproutwatch_trainer.datasets.sample import Sample, mask_classes, task_of
from sproutwatch_trainer.datasets.splitting import SPLIT_FILE, Parts, read_split, spread
from sproutwatch_trainer.evaluation.accuracy import map50_of
from sproutwatch_trainer.networks.checkpoints import load_checkpoint, save_checkpoint
from sproutwatch_trainer.networks.pretrained import starting_network
from sproutwatch_trainer.networks.rcnn import SeedRCNN
from sproutwatch_trainer.networks.torch_model import TorchModel
from sproutwatch_trainer.progress import say, tracked
from sproutwatch_trainer.training.batches import Batches
from sproutwatch_trainer.training.distributed import ProcessGroup
from sproutwatch_trainer.training.history import History, write_history
from sproutwatch_trainer.training.optimiser import StageOptimiser
from sproutwatch_trainer.training.recipe import Recipe, Stage

LAST, BEST = "last.pt", "best.pt"
_LOADERS_A_GPU = 4


def fit(parts: Parts, recipe: Recipe, out: Path, group: ProcessGroup) -> History:
    """Train into `out`, or go on with the run that is there. `BEST` is the model to export."""
    _check_labels(parts)
    torch.manual_seed(recipe.seed)
    return _Run(parts, recipe, out, group).finish()


class _Run:
    def __init__(self, parts: Parts, recipe: Recipe, out: Path, group: ProcessGroup) -> None:
        self.parts, self.recipe, self.out, self.group = parts, recipe, out, group
        self.network = starting_network(recipe, mask_classes(parts.train))
        architecture = self.network.architecture
        self.stages = recipe.stages(architecture.backbone, architecture.second_look)
        self.side_px = recipe.side_px(architecture.backbone)
        self.record = self._describe()
        self.saved = group.from_main(self._open_folder)
        self.history = History(**self.saved.get("history", {}))

    def finish(self) -> History:
        if len(self.history.losses) == sum(stage.steps for stage in self.stages):
            return self.history
        self._move_to_device(self.network)
        samples, classes = self._training_samples(), self.network.architecture.mask_classes
        batches = Batches(samples, self.recipe, self.side_px, self.group.rank, classes)
        if self.saved:
            self.network.load_state_dict(self.saved["weights"])
            say(f"resuming after step {len(self.history.losses)}")
        elif self.recipe.fine_tunes and self.parts.validation and self.group.is_main:
            self._validate()  # so that the result is never worse on validation than the start
        for number, stage in enumerate(self.stages):
            done = len(self.history.losses) - sum(past.steps for past in self.stages[:number])
            if done < stage.steps:
                self._train(number, stage, done, batches)
        return self.group.from_main(lambda: self.history)

    def _train(self, number: int, stage: Stage, done: int, batches: Batches) -> None:
        optimiser = StageOptimiser(self.network, stage, self.group)
        if done:
            optimiser.restore(self.saved["stepper"])
        steps = [(number, step) for step in range(done, stage.steps)]
        workers = _LOADERS_A_GPU if self.group.device.type == "cuda" else 0
        loader = DataLoader(batches, batch_size=None, sampler=steps, num_workers=workers)
        bar = tracked(loader, f"stage {number + 1}, {stage.part}", initial=done, total=stage.steps)
        for step, batch in enumerate(bar, done):
            # Seeding each step makes a resumed run the same as one that was never stopped.
            lot = np.random.SeedSequence((self.recipe.seed, number, step, self.group.rank))
            torch.manual_seed(int(lot.generate_state(1)[0]))
            self.history.losses.append(optimiser.learn(batch, step))
            bar.set_postfix(loss=f"{np.mean(self.history.losses[-20:]):.3f}", refresh=False)
            due = (step + 1) % self.recipe.validate_every == 0 or step + 1 == stage.steps
            if due and self.group.is_main:
                self._save(stage, optimiser)

    def _save(self, stage: Stage, optimiser: StageOptimiser) -> None:
        # Until a new second look has been trained, its classes are noise.
        if stage.part == "look" or self.recipe.fine_tunes or not self.network.look:
            self._validate()
        progress: dict[str, Any] = {"history": asdict(self.history), "stepper": optimiser.state()}
        write_history(self.out, self.history, self.stages)
        save_checkpoint(self.out / LAST, self.network, self.record, **progress)

    def _validate(self) -> None:
        step = len(self.history.losses)
        if samples := spread(self.parts.validation, self.recipe.validation_pictures):
            self.history.validation[step] = map50 = _map50(self.network, samples)
            say(f"step {step}: validation mAP50 {100 * map50:.1f}")
        if self.history.best_step == step:
            save_checkpoint(self.out / BEST, self.network, self.record | {"steps_taken": step})

    def _training_samples(self) -> list[Sample]:
        samples = self.parts.train
        if not self.network.look or all(map(is_complete, samples)):
            return samples
        guide = self.network
        if not self.recipe.fine_tunes:
            guide = self._move_to_device(starting_network(Recipe(start="shipped")))
        return completed(samples, TorchModel(guide))

    def _move_to_device(self, network: SeedRCNN) -> SeedRCNN:
        return network.to(self.group.device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def _describe(self) -> dict[str, Any]:
        """It goes into the exported model, so it names no folder of this computer."""
        train, backbone = self.parts.train, self.network.architecture.backbone
        recipe = replace(self.recipe, backbone=backbone, start=Path(self.recipe.start).name)
        return {name: value for name, value in asdict(recipe).items() if value is not None} | {
            "stages": [asdict(stage) for stage in self.stages],
            "processes": self.group.size,
            "pictures": len(train),
            "synthetic_pictures": sum(sample.synthetic for sample in train),
            "model_labelled_pictures": sum(sample.model_labelled for sample in train),
        }

    def _open_folder(self) -> dict[str, Any]:
        """What an earlier attempt at this very run saved, if anything."""
        saved: dict[str, Any] = {}
        if (self.out / LAST).exists():
            network, saved = load_checkpoint(self.out / LAST)
            saved["weights"] = network.state_dict()
            self._check_same_run(saved["recipe"])
        write_atomically(self.out / SPLIT_FILE, self.parts.split.model_dump_json(indent=1).encode())
        return saved

    def _check_same_run(self, record: dict[str, Any]) -> None:
        changed = [
            name for name in self.record | record if record.get(name) != self.record.get(name)
        ]
        dishes = {"train", "validation", "test"}
        if not changed and (
            read_split(self.out).model_dump(include=dishes)
            != self.parts.split.model_dump(include=dishes)
        ):
            changed = ["dishes"]
        if changed:
            raise SproutwatchError(
                f"{self.out} holds a run that differs in {', '.join(changed)}; "
                "repeat its command to resume it, or choose another --out"
            )


def _map50(network: SeedRCNN, samples: list[Sample]) -> float:
    try:
        return map50_of(TorchModel(network), samples) or 0.0
    except UnreadablePictureError:
        raise
    except SproutwatchError as error:  # early on, a network may see seeds everywhere
        say(f"the edge would refuse this checkpoint's answer, so it scores 0: {error}")
        return 0.0


def _check_labels(parts: Parts) -> None:
    classes = {bool(state) for sample in parts.train for state in sample.labels.germinated}
    if task_of(parts.train + parts.validation) == "measuring":
        if not classes:
            raise SproutwatchError("the training pictures hold no seeds")
    elif len(classes) < 2:
        raise SproutwatchError("the training dishes need both germinated and ungerminated seeds")
    if parts.validation and not any(len(sample.labels) for sample in parts.validation):
        raise SproutwatchError("the validation dishes hold no seeds; try another --seed")
