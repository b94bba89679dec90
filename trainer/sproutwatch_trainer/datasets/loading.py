"""Reading labelled folders, and naming everything in them that is wrong."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from sproutwatch.errors import SproutwatchError
from sproutwatch_trainer.datasets.formats import MALFORMED, LabelledFolder, describe
from sproutwatch_trainer.datasets.names import check_dish_pattern
from sproutwatch_trainer.datasets.sample import Sample
from sproutwatch_trainer.progress import say, tracked


@dataclass
class Findings:
    samples: list[Sample] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    unused_pictures: int = 0

    def summary(self) -> str:
        seeds = sum(len(sample.labels) for sample in self.samples)
        germinated = sum(int(sample.labels.germinated.sum()) for sample in self.samples)
        dishes = len({sample.dish for sample in self.samples})
        by_model = sum(sample.model_labelled for sample in self.samples)
        outlined = any(sample.instances for sample in self.samples)
        return (
            f"pictures: {len(self.samples)}, dishes: {dishes}, "
            + (f"masks: {seeds}" if outlined else f"boxes: {seeds} ({germinated} germinated)")
            + (f", model-labelled pictures: {by_model}" if by_model else "")
            + (
                f", left out with no or bad labels: {self.unused_pictures}"
                if self.unused_pictures
                else ""
            )
        )


def inspect_folders(folders: Sequence[Path], dish_pattern: str | None = None) -> Findings:
    """Every picture is decoded, so that none can stop a training hours after it began."""
    check_dish_pattern(dish_pattern)
    findings, pictures, seen = Findings(), set(), set()
    for root in folders:
        if not root.is_dir():
            raise SproutwatchError(f"{root} is not a folder; unpack an archive first")
        folder = LabelledFolder(root.resolve(), dish_pattern)
        pictures.update(folder.pictures)
        for entry in tracked(folder.entries(), "checking labels"):
            try:
                sample = entry.read()
                if sample.image in seen:
                    raise SproutwatchError("its picture is labelled twice")
                seen.add(sample.image)
                findings.samples.append(sample)
            except (SproutwatchError, OSError, *MALFORMED) as error:
                findings.faults.append(f"{entry.source}: {describe(error)}")
    findings.unused_pictures = len(pictures - seen)
    return findings


def load_samples(
    folders: Sequence[Path], dish_pattern: str | None = None, skip_bad: bool = False
) -> list[Sample]:
    findings = inspect_folders(folders, dish_pattern)
    if findings.faults and not (skip_bad and findings.samples):
        raise SproutwatchError(
            f"{findings.faults[0]} (bad pictures: {len(findings.faults)}; "
            "`sproutwatch-train check` lists them and --skip-bad leaves them out)"
        )
    say(findings.summary())
    return findings.samples
