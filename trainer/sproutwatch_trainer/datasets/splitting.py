"""Training, validation and test parts that share no dish."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from sproutwatch.errors import SproutwatchError
from sproutwatch_trainer.datasets.loading import load_samples
from sproutwatch_trainer.datasets.sample import Sample

SPLIT_FILE = "split.json"
_HELD_OUT_SHARE = 0.1

T = TypeVar("T")


class Source(BaseModel):
    folders: list[Path]
    dish_pattern: str | None = None
    skip_bad: bool = False

    def load(self) -> list[Sample]:
        return load_samples(self.folders, self.dish_pattern, self.skip_bad)


class Split(BaseModel):
    """The dishes of each part, as saved with a run."""

    source: Source
    train: list[str]
    validation: list[str]
    test: list[str]


@dataclass(frozen=True)
class Parts:
    split: Split
    train: list[Sample]
    validation: list[Sample]
    test: list[Sample]


def split_by_dish(source: Source, seed: int = 0, hold_out: bool = True) -> Parts:
    """80/10/10 by dish. Beside real dishes, synthetic scenes are only ever trained on."""
    samples = source.load()
    real = {sample.dish for sample in samples if not sample.synthetic}
    dishes = {sample.dish for sample in samples}
    drawn = sorted(real or dishes, key=lambda dish: _split_key(seed, dish))
    if hold_out and len(drawn) < 3:
        raise SproutwatchError(
            f"a split needs 3 dishes, and the names show only {', '.join(sorted(drawn))}; "
            "tell dishes apart with --dish-pattern, or train on all with --no-hold-out"
        )
    held = max(1, round(_HELD_OUT_SHARE * len(drawn))) if hold_out else 0
    validation, test = sorted(drawn[:held]), sorted(drawn[held : 2 * held])
    train = sorted(dishes - {*validation, *test})
    source = source.model_copy(update={"folders": [path.resolve() for path in source.folders]})
    return _divide(Split(source=source, train=train, validation=validation, test=test), samples)


def read_split(run: Path) -> Split:
    try:
        return Split.model_validate_json((run / SPLIT_FILE).read_bytes())
    except ValidationError:
        raise SproutwatchError(f"{run / SPLIT_FILE} is not a split saved by a run") from None


def load_parts(run: Path) -> Parts:
    split = read_split(run)
    return _divide(split, split.source.load())


def spread(items: list[T], most: int) -> list[T]:
    """At most `most`, evenly spaced, so that every dish and every stage of growth has its turn."""
    count = min(most, len(items))
    return [items[index * len(items) // count] for index in range(count)]


def _divide(split: Split, samples: list[Sample]) -> Parts:
    parts = [set(dishes) for dishes in (split.train, split.validation, split.test)]
    return Parts(split, *([one for one in samples if one.dish in part] for part in parts))


def _split_key(seed: int, dish: str) -> bytes:
    """Unlike a shuffle, it keeps the dishes' order when more dishes are added."""
    return hashlib.sha256(f"{seed} {dish}".encode()).digest()
