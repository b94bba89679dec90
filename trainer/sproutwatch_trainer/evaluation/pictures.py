"""The report's plots and its gallery, as data URLs, so that the report is a single file."""

import base64
import io
from typing import Literal

import cv2
import numpy as np
from matplotlib.figure import Figure

from sproutwatch.util.images import encode_jpeg, read_rgb
from sproutwatch.vision.detections import CLASSES
from sproutwatch.vision.dishes import cut_window
from sproutwatch_trainer.datasets.sample import Sample
from sproutwatch_trainer.evaluation.curves import Curves
from sproutwatch_trainer.evaluation.metrics import RECALLS, Call, Pair, precision_curve

_BLUE, _ORANGE = "#0072b2", "#d55e00"
_TRUE_RGB, _FOUND_RGB = (86, 180, 233), (255, 150, 30)
_TILE_PX = 240


def precision_plot(pairs: list[Pair]) -> str:
    figure = Figure(figsize=(5, 3.4), layout="constrained")
    axes = figure.subplots()
    for index, (name, colour) in enumerate(zip(CLASSES, (_ORANGE, _BLUE), strict=True)):
        if (curve := precision_curve(pairs, index)) is not None:
            axes.step(RECALLS, curve, where="post", color=colour, label=name)
    axes.set(xlabel="recall", ylabel="precision", xlim=(0, 1.02), ylim=(0, 1.03))
    return _svg_url(figure, "lower left")


def germination_plot(curves: Curves) -> str:
    figure = Figure(figsize=(5, 3.4), layout="constrained")
    axes = figure.subplots()
    for predicted, name, colour, dashes in (
        (False, "labels", _BLUE, "-"),
        (True, "model", _ORANGE, "--"),
    ):
        times_h, counts, seeds = curves.counts(predicted)
        if seeds:
            percent = np.r_[0, 100 * counts.cumsum() / seeds]
            label = f"{name} ({seeds} seeds)"
            axes.step(np.r_[0, times_h], percent, dashes, where="post", color=colour, label=label)
    axes.set(xlabel="hours", ylabel="germinated, %", xlim=0, ylim=(-2, 102))
    return _svg_url(figure, "upper left")


def mistake_tile(sample: Sample, call: Call) -> str:
    outlined = [(call.true_xyxy, _TRUE_RGB), (call.found_xyxy, _FOUND_RGB)]
    boxes = [(xyxy.reshape(2, 2), colour) for xyxy, colour in outlined if xyxy is not None]
    corners_xy = np.concatenate([corners for corners, _ in boxes])
    side_px = int(1.5 * np.ptp(corners_xy, axis=0).max()) + 16
    corner_xy = ((corners_xy.min(axis=0) + corners_xy.max(axis=0) - side_px) / 2).astype(int)
    rgb = read_rgb(sample.image)
    corner_xy = np.minimum(corner_xy, np.array(rgb.shape[1::-1]) - side_px).clip(0)
    window = cut_window(rgb, corner_xy, np.array([side_px] * 2))
    tile = cv2.resize(window, (_TILE_PX, _TILE_PX), interpolation=cv2.INTER_CUBIC)
    for corners, colour in boxes:
        near, far = np.round((corners - corner_xy) * _TILE_PX / side_px).astype(int).tolist()
        cv2.rectangle(tile, near, far, colour, 2)
    return jpeg_url(tile)


def jpeg_url(rgb: np.ndarray) -> str:
    return _url("image/jpeg", encode_jpeg(rgb))


def _svg_url(figure: Figure, legend_at: Literal["lower left", "upper left"]) -> str:
    [axes] = figure.axes
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    axes.legend(loc=legend_at, frameon=False)
    buffer = io.BytesIO()
    figure.savefig(buffer, format="svg")
    return _url("image/svg+xml", buffer.getvalue())


def _url(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"
