"""Picture files in and out. In memory a picture is upright uint8 RGB."""

import io
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from sproutwatch.errors import SproutwatchError
from sproutwatch.util.files import natural_order

PICTURE_SUFFIXES = {".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp", ".webp"}
MAX_MEGAPIXELS = 70
_STRIP_ROWS = 64


class UnreadablePictureError(SproutwatchError):
    pass


def list_pictures(folder: Path) -> list[Path]:
    """The pictures in and below `folder`, without the hidden files that some systems add."""
    if not folder.is_dir():
        raise SproutwatchError(f"{folder} is not a folder")
    pictures = (
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in PICTURE_SUFFIXES
        and not any(part.startswith((".", "@eaDir")) for part in path.relative_to(folder).parts)
    )
    return sorted(pictures, key=natural_order)


def read_rgb(path: Path) -> np.ndarray:
    return decode_rgb(path.read_bytes(), str(path))


def decode_rgb(content: bytes, name: str) -> np.ndarray:
    """Decode with Pillow, which refuses a cut-off file; OpenCV would pad it with blank rows."""
    # A power cut leaves blocks of zeros, which a JPEG decoder takes for picture data.
    if content.startswith(b"\xff\xd8") and bytes(4096) in _jpeg_scan(content):
        raise UnreadablePictureError(f"{name} is damaged: part of it is filled with zeros")
    try:
        with Image.open(io.BytesIO(content)) as image:
            _check_size(image, name)
            ImageOps.exif_transpose(image, in_place=True)
            return _to_rgb(image)
    except UnidentifiedImageError:
        cause = "is not a picture" if content else "is empty"
        raise UnreadablePictureError(f"{name} {cause}") from None
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise UnreadablePictureError(f"{name} is damaged: {error}") from None


def encode_jpeg(rgb: np.ndarray, quality: int = 92) -> bytes:
    bgr = cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def _jpeg_scan(content: bytes) -> bytes:
    """The compressed pixels alone: cameras pad the headers and the file's end with zeros."""
    start = content.rfind(b"\xff\xda")
    end = content.find(b"\xff\xd9", start)
    return content[start : end if end > 0 else None]


def _check_size(image: Image.Image, name: str) -> None:
    megapixels = image.width * image.height / 1e6
    if megapixels > MAX_MEGAPIXELS:
        raise UnreadablePictureError(
            f"{name} has {megapixels:.0f} megapixels; the limit is {MAX_MEGAPIXELS}"
        )


def _to_rgb(image: Image.Image) -> np.ndarray:
    if image.mode.startswith("I;16"):  # Pillow would clip these to white instead of scaling them
        return cv2.cvtColor((np.asarray(image) >> 8).astype(np.uint8), cv2.COLOR_GRAY2RGB)
    # In strips, since Pillow hands over a whole picture by way of two more copies of it.
    rgb = np.empty((image.height, image.width, 3), np.uint8)
    for top in range(0, image.height, _STRIP_ROWS):
        strip = image.crop((0, top, image.width, min(top + _STRIP_ROWS, image.height)))
        strip = strip if strip.mode == "RGB" else strip.convert("RGB")
        rgb[top : top + _STRIP_ROWS] = np.asarray(strip)
    return rgb
