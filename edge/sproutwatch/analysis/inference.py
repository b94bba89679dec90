"""Running the model over picture files."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

import cv2
import numpy as np

from sproutwatch.errors import SproutwatchError
from sproutwatch.experiment import Layout
from sproutwatch.store.database import Store
from sproutwatch.store.frames import Frame, read_frame
from sproutwatch.util.images import decode_rgb
from sproutwatch.vision.frame import FrameDetections, detect_frame
from sproutwatch.vision.model import Model
from sproutwatch.vision.photo import detect_photo

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
# Each worker holds a decoded frame and the model's buffers.
_MAX_WORKERS = 16


def read_frame_rgb(store: Store, frame: Frame) -> np.ndarray:
    return decode_rgb(read_frame(store, frame), Path(frame.path).name)


def detect_stored_frame(
    store: Store, frame: Frame, model: Model, layout: Layout
) -> tuple[FrameDetections, np.ndarray | None]:
    """The detections in a frame's saved file, which a later run reads too, and its pixels."""
    try:
        rgb = read_frame_rgb(store, frame)
        return _detect(rgb, model, layout), rgb
    except SproutwatchError as error:
        return FrameDetections(problem=str(error)), None


def detect_file(content: bytes, name: str, model: Model, layout: Layout) -> FrameDetections:
    """The detections in a picture file, or why it cannot be used."""
    try:
        return _detect(decode_rgb(content, name), model, layout)
    except SproutwatchError as error:
        return FrameDetections(problem=str(error))


def _detect(rgb: np.ndarray, model: Model, layout: Layout) -> FrameDetections:
    return detect_photo(rgb, model) if layout.photo else detect_frame(rgb, model, layout)


def on_all_cores(work: Callable[[_Item], _Result], items: Sequence[_Item]) -> Iterator[_Result]:
    """`work` of each item, in order. Whole frames share cores best, with a one-thread model."""
    cv2.setNumThreads(1)
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_WORKERS))
    try:
        yield from pool.map(work, items)
    finally:
        pool.shutdown(cancel_futures=True)
