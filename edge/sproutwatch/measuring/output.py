"""The folder that `measure` writes."""

from collections.abc import Iterator
from dataclasses import astuple, fields
from pathlib import Path

from sproutwatch.errors import SproutwatchError
from sproutwatch.measuring import tables as seed_sheets
from sproutwatch.measuring.calipers import SizeAgreement
from sproutwatch.measuring.overlays import draw_overlay, histograms_svg
from sproutwatch.measuring.photos import MeasuredPhoto, Scale, measure_photo
from sproutwatch.util.files import write_atomically
from sproutwatch.util.images import UnreadablePictureError, encode_jpeg, read_rgb
from sproutwatch.util.photo_names import overlay_name
from sproutwatch.vision.model import Model

_AGREEMENT_FILE = "agreement.csv"
_WARNINGS = {
    "doubtful_count": "the model is unsure of many, so check the overlay",
    "few_pixels": "the seeds are too few pixels wide for exact sizes",
}


def measure_each(
    paths: dict[str, Path], model: Model, scale: Scale, out: Path
) -> Iterator[MeasuredPhoto | str]:
    """Each photo, once its overlay is written, or what is wrong with it."""
    taken: set[str] = set()
    for name, path in paths.items():
        try:
            rgb = read_rgb(path)
            photo = measure_photo(name, rgb, model, scale)
        except OSError as error:
            yield f"{path}: {error.strerror}"
        except SproutwatchError as error:
            yield str(error) if isinstance(error, UnreadablePictureError) else f"{path}: {error}"
        else:
            overlay = out / "overlays" / overlay_name(name, taken)
            write_atomically(overlay, encode_jpeg(draw_overlay(rgb, photo), 88))
            yield photo


def write_measurements(photos: list[MeasuredPhoto], model: Model, out: Path) -> None:
    texts = {
        "seeds.csv": seed_sheets.seeds_csv(photos),
        "photos.csv": seed_sheets.photos_csv(photos),
        "instances.json": seed_sheets.instances_json(photos, model.card.classes, model.id),
        "histograms.svg": histograms_svg(photos),
    }
    (out / _AGREEMENT_FILE).unlink(missing_ok=True)  # it was of an earlier run's seeds
    for name, text in texts.items():
        write_atomically(out / name, text.encode())


def write_agreement(rows: list[SizeAgreement], out: Path) -> None:
    header = [field.name for field in fields(SizeAgreement)]
    text = seed_sheets.rounded_csv(header, [astuple(row) for row in rows])
    write_atomically(out / _AGREEMENT_FILE, text.encode())


def describe_photo(photo: MeasuredPhoto) -> str:
    text, sizes = f"{photo.name}: {len(photo.seeds)} seeds", seed_sheets.whole_sizes(photo)
    if partial := len(photo.seeds) - len(sizes):
        text += f" ({partial} cut or partly hidden)"
    if len(sizes):
        length, width = sizes.mean(axis=0)[:2]
        text += f", mean {length:.4g} × {width:.4g} {seed_sheets.unit_of([photo])}"
    return "; ".join([text, *(_WARNINGS[warning] for warning in photo.warnings)])


def describe_agreement(row: SizeAgreement) -> str:
    text = f"{row.size} against calipers: {row.seeds} seeds, {row.left_out} left out"
    if row.r2 is not None:
        text += f", R² {row.r2:.3f}"
    if row.seeds:
        text += f", mean error {row.mean_error_mm:.3f} mm ({row.mean_error_percent:.1f}%)"
    return text
