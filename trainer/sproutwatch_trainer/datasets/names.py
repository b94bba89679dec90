"""What the names of classes and pictures say."""

import re
from pathlib import Path

from sproutwatch.errors import SproutwatchError

_UNGERMINATED = re.compile(r"(un|non|not)[-_ ]?germinated|.+_im")
_GERMINATED = re.compile(r"germinated|.+_el")
_SCENE = re.compile(r"scene-\d+-\d{6,}")
_TIMESTAMP = re.compile(r"(19|20)\d\d[-_.]?[01]\d[-_.]?[0-3]\d[-_T ]?[0-2]\d[-_:.h]?[0-5]\d.*")
_FRAME = re.compile(r"(?:(?<![a-z])(?:img|image|frame)[-_ ]?)?(\d+)$", re.IGNORECASE)


def names_germination(class_name: str) -> bool:
    name = class_name.strip().lower()
    return bool(_UNGERMINATED.fullmatch(name) or _GERMINATED.fullmatch(name))


def is_germinated(class_name: str) -> bool:
    """An unknown name is an error: a guess would train the two classes the wrong way round."""
    if not names_germination(class_name):
        raise SproutwatchError(
            f"unknown class {class_name!r}; use germinated and ungerminated, "
            "or names that end in _el and _im"
        )
    return not _UNGERMINATED.fullmatch(class_name.strip().lower())


def is_scene(image: Path) -> bool:
    return bool(_SCENE.fullmatch(image.stem))


def dish_and_frame(image: Path, dish_pattern: str | None = None) -> tuple[str, int | None]:
    """The dish is the name less its timestamp or frame number, or the folder if nothing is left."""
    if is_scene(image):
        return image.stem, None
    stamp = _TIMESTAMP.search(image.stem)
    number = None if stamp else _FRAME.search(image.stem)
    ending, frame = stamp or number, int(number[1]) if number else None
    if dish_pattern is not None:
        return _matched_dish(image, dish_pattern), frame
    dish = image.stem[: ending.start() if ending else None].rstrip("-_. ")
    return dish or str(image.parent), frame


def check_dish_pattern(dish_pattern: str | None) -> None:
    try:
        re.compile(dish_pattern or "")
    except re.error as error:
        raise SproutwatchError(f"--dish-pattern is not a regular expression: {error}") from None


def _matched_dish(image: Path, dish_pattern: str) -> str:
    match = re.search(dish_pattern, image.name)
    if not match:
        raise SproutwatchError(f"--dish-pattern does not match {image.name}")
    return match[0]
