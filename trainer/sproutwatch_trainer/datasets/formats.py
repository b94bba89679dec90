"""PASCAL VOC, COCO, YOLO and LabelMe labels, in whatever folders they were unpacked to."""

import io
import json
import operator
import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from functools import partial
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import Any
from xml.etree import ElementTree

import numpy as np
import yaml
from pycocotools.coco import COCO

from sproutwatch.errors import SproutwatchError
from sproutwatch.util.images import PICTURE_SUFFIXES, read_rgb
from sproutwatch.vision.detections import RADICLE_POINTS, Detections
from sproutwatch_trainer.datasets.checking import checked_labels
from sproutwatch_trainer.datasets.names import (
    dish_and_frame,
    is_germinated,
    is_scene,
    names_germination,
)
from sproutwatch_trainer.datasets.outlines import coco_instance, labelme_instances, outlined_sample
from sproutwatch_trainer.datasets.sample import Sample

# What the libraries raise on a malformed file; an XML ParseError is a SyntaxError.
MALFORMED = (ValueError, LookupError, TypeError, SyntaxError, AssertionError, yaml.YAMLError)
_VOC_EDGES = ("xmin", "ymin", "xmax", "ymax")
_YOLO_CLASS_FILES = ("data.yaml", "obj.names", "classes.txt")
_YOLO_LISTS = {"train", "val", "valid", "validation", "test", "default", "classes"}


@dataclass(frozen=True)
class Entry:
    """One picture's labels, not yet read, so that a fault in them spoils no other picture."""

    source: str
    read: Callable[[], Sample]


class LabelledFolder:
    def __init__(self, root: Path, dish_pattern: str | None = None) -> None:
        self.root, self._dish_pattern = root, dish_pattern
        self._files = sorted(_visible_files(root))
        self.pictures = [path for path in self._files if path.suffix.lower() in PICTURE_SUFFIXES]
        self._by_stem = defaultdict(list)
        for path in self.pictures:
            self._by_stem[path.stem].append(path)

    def entries(self) -> list[Entry]:
        """From the first format found, so that labels kept in two formats are not read twice."""
        finders = self._coco_entries, self._voc_entries, self._yolo_entries, self._labelme_entries
        for find in finders:
            if entries := list(find()):
                return entries
        raise SproutwatchError(
            f"{self.root} holds no labels: no COCO or LabelMe .json, no PASCAL VOC .xml, "
            "and no YOLO .txt with data.yaml or obj.names"
        )

    def _coco_entries(self) -> Iterator[Entry]:
        files = self._with_suffix(".json")
        # Files for COCO's other tasks may lie beside these, and list the same pictures.
        named = [path for path in files if path.name.startswith("instances")]
        folders = {path.parent for path in named}
        others = [path for path in files if path.parent not in folders]
        for path in named + [path for path in others if b'"annotations"' in path.read_bytes()]:
            coco = _read_whole(path, _open_coco)
            read = self._read_coco_masks if _holds_masks(coco) else self._read_coco
            for image in coco.imgs.values():
                source = f"{path}, {image.get('file_name')}"
                yield Entry(source, partial(read, path, coco, image))

    def _voc_entries(self) -> Iterator[Entry]:
        for path in self._with_suffix(".xml"):
            yield Entry(str(path), partial(self._read_voc, path))

    def _yolo_entries(self) -> Iterator[Entry]:
        if lists := [path for path in self._files if path.name in _YOLO_CLASS_FILES]:
            classes = {path: _read_whole(path, _yolo_classes) for path in lists}
            for path in self._with_suffix(".txt"):
                if path.stem.lower() not in _YOLO_LISTS and "readme" not in path.stem.lower():
                    nearest = max(lists, key=partial(_shared_start, path))
                    yield Entry(str(path), partial(self._read_yolo, path, classes[nearest]))

    def _labelme_entries(self) -> Iterator[Entry]:
        for path in self._with_suffix(".json"):
            if b'"shapes"' in path.read_bytes():
                yield Entry(str(path), partial(self._read_labelme, path))

    def _read_labelme(self, path: Path) -> Sample:
        saved = json.loads(path.read_bytes())
        stated_wh = saved.get("imageWidth"), saved.get("imageHeight")
        picture, seeds = self._picture(path, PurePosixPath(path)), saved["shapes"]
        return outlined_sample(picture, labelme_instances(seeds), stated_wh, self._dish_pattern)

    def _read_coco_masks(self, path: Path, coco: COCO, image: dict[str, Any]) -> Sample:
        rows = coco.imgToAnns[image["id"]]
        seeds = [coco_instance(row, coco.cats[row["category_id"]]["name"]) for row in rows]
        picture, stated_wh = self._picture(path, _named(image)), map(image.get, ("width", "height"))
        sample = outlined_sample(picture, seeds, list(stated_wh), self._dish_pattern)
        described = str(coco.dataset.get("info", "")).lower()
        return replace(sample, model_labelled="model-labelled" in described)

    def _read_coco(self, path: Path, coco: COCO, image: dict[str, Any]) -> Sample:
        rows = coco.imgToAnns[image["id"]]
        labels = Detections.from_labels(
            _xyxy([row["bbox"] for row in rows]),
            [_coco_class(coco, row) for row in rows],
            _xyxy([row.get("body_bbox", row["bbox"]) for row in rows]),
            [row.get("radicle_px") for row in rows],
            [np.resize(row.get("radicle_xy") or np.nan, (RADICLE_POINTS, 2)) for row in rows],
        )
        picture = self._picture(path, _named(image))
        sample = self._sample(picture, labels, (image.get("width"), image.get("height")))
        return replace(
            sample,
            dish=str(image.get("dish", sample.dish)),
            hours=float(image["hours"]) if "hours" in image else None,
            has_bodies=all("body_bbox" in row for row in rows),
            model_labelled=bool(image.get("model_labelled")),
        )

    def _read_voc(self, path: Path) -> Sample:
        root = ElementTree.parse(path).getroot()
        if root.tag != "annotation":
            raise SproutwatchError("not a PASCAL VOC file")
        seeds = root.findall("object")
        xyxy = [[_voc_edge(seed, edge) for edge in _VOC_EDGES] for seed in seeds]
        germinated = [is_germinated(_stated(seed, "name")) for seed in seeds]
        size_wh = [float(root.findtext(f"size/{side}") or 0) for side in ("width", "height")]
        labels = Detections.from_labels(xyxy, germinated, xyxy)
        return self._sample(self._picture(path, PurePosixPath(path)), labels, size_wh)

    def _read_yolo(self, path: Path, names: dict[int, str]) -> Sample:
        lines = [line.split() for line in path.read_text("utf-8-sig").splitlines() if line.strip()]
        classes = [names.get(int(line[0]), f"number {line[0]}") for line in lines]
        picture = self._picture(path, PurePosixPath(path))
        shares = np.reshape([_yolo_box(np.array(line[1:], float)) for line in lines], (-1, 4))
        xyxy = shares * np.tile(read_rgb(picture).shape[1::-1], 2)
        labels = Detections.from_labels(xyxy, [is_germinated(name) for name in classes], xyxy)
        return self._sample(picture, labels, (None, None))

    def _sample(self, picture: Path, labels: Detections, stated_wh: Any) -> Sample:
        dish, frame = dish_and_frame(picture, self._dish_pattern)
        stated = tuple(int(side) for side in stated_wh) if all(stated_wh) else None
        return Sample(
            picture,
            checked_labels(labels, read_rgb(picture).shape[1::-1], stated),
            dish,
            False,
            frame,
            synthetic=is_scene(picture),
        )

    def _picture(self, label_file: Path, named: PurePosixPath) -> Path:
        """Of the pictures so named, the nearest, then the one in the most alike folders."""

        def likeness(picture: Path) -> tuple[int, int]:
            ending = _common_length(named.parent.parts[::-1], picture.parent.parts[::-1])
            return _shared_start(label_file, picture), ending

        ranked = sorted(self._by_stem[named.stem], key=likeness, reverse=True)
        if not ranked:
            raise SproutwatchError(f"there is no picture named {named.stem}")
        if len(ranked) > 1 and likeness(ranked[0]) == likeness(ranked[1]):
            raise SproutwatchError(f"it could belong to {ranked[0]} or to {ranked[1]}")
        return ranked[0]

    def _with_suffix(self, suffix: str) -> list[Path]:
        return [path for path in self._files if path.suffix.lower() == suffix]


def _visible_files(root: Path) -> Iterator[Path]:
    for folder, folders, names in os.walk(root, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith((".", "__MACOSX"))]
        yield from (Path(folder, name) for name in names if not name.startswith("."))


def _shared_start(one: Path, other: Path) -> int:
    return _common_length(one.parent.parts, other.parent.parts)


def _common_length(one: tuple[str, ...], other: tuple[str, ...]) -> int:
    return sum(takewhile(bool, map(operator.eq, one, other)))


def _read_whole(path: Path, read: Callable[[Path], Any]) -> Any:
    try:
        return read(path)
    except MALFORMED as error:
        raise SproutwatchError(f"{path} cannot be read: {describe(error)}") from None


def describe(error: Exception) -> str:
    text = f"{error} is missing" if isinstance(error, KeyError) else str(error)
    return " ".join(text.split())


def _open_coco(path: Path) -> COCO:
    with redirect_stdout(io.StringIO()):
        coco = COCO(path)
    if len(coco.imgs) != len(coco.dataset["images"]):
        raise ValueError("two pictures share an id")
    if strays := coco.imgToAnns.keys() - coco.imgs.keys():
        raise ValueError(f"it has boxes for picture {strays.pop()}, which it does not list")
    return coco


def _holds_masks(coco: COCO) -> bool:
    """Germination labels stay boxes, even where a tool has given each box a polygon."""
    if any(names_germination(str(kind.get("name"))) for kind in coco.cats.values()):
        return False
    return not coco.anns or any(row.get("segmentation") for row in coco.anns.values())


def _named(image: dict[str, Any]) -> PurePosixPath:
    return PurePosixPath(image["file_name"].replace("\\", "/"))


def _yolo_classes(path: Path) -> dict[int, str]:
    text = path.read_text("utf-8-sig")
    names = yaml.safe_load(text)["names"] if path.suffix == ".yaml" else text.splitlines()
    numbered = names.items() if isinstance(names, dict) else enumerate(names)
    return {int(index): str(name) for index, name in numbered}


def _xyxy(xywh: list[list[float]]) -> np.ndarray:
    corners_xy, sizes_wh = np.hsplit(np.array(xywh, float).reshape(len(xywh), 4), 2)
    return np.c_[corners_xy, corners_xy + sizes_wh]


def _stated(element: ElementTree.Element, path: str) -> str:
    if (text := element.findtext(path)) is None:
        raise KeyError(path)
    return text


def _voc_edge(seed: ElementTree.Element, edge: str) -> float:
    text = _stated(seed, f"bndbox/{edge}")
    try:
        return float(text)
    except ValueError:
        raise SproutwatchError(f"{edge} is {text!r}, and not a number") from None


def _yolo_box(numbers: np.ndarray) -> np.ndarray:
    """A line gives a box's centre and size, or the points of a polygon."""
    points_xy = numbers.reshape(-1, 2)
    if len(points_xy) > 2:
        return np.r_[points_xy.min(axis=0), points_xy.max(axis=0)]
    centre_xy, size_wh = points_xy
    return np.r_[centre_xy - size_wh / 2, centre_xy + size_wh / 2]


def _coco_class(coco: COCO, row: dict[str, Any]) -> float:
    """1 for germinated, 0 for not, and NaN for a seed that teaches only where seeds are."""
    known = not row.get("class_unknown")
    return is_germinated(coco.cats[row["category_id"]]["name"]) if known else np.nan
