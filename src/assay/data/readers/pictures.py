"""Image files as pixels of one shape: upright, opaque, and 8 bits deep."""

import math
import os
import statistics
import struct
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from assay.arrays import Array
from assay.data.readers.threads import in_threads
from assay.errors import Mistake
from assay.progress import track

File = str | os.PathLike[str]
Levels = Sequence[float]
MAX_PIXELS = 80_000_000  # of one file
MAX_BYTES = 4_000_000_000  # of all the images, once read
MAX_SIDE = 224  # where no size is asked for
# Pillow knows more, but hands some of them to other programs.
FORMATS = ("JPEG", "PNG", "BMP", "GIF", "TIFF", "WEBP", "AVIF", "PPM")
_DEEP_MODES = ("I", "I;16", "I;16B", "I;16L", "F")  # grey, with more than 8 bits
_GREY_MODES = ("1", "L", "LA", *_DEEP_MODES)
_ORIENTATION = 0x0112
_SAMPLE = 200
_PIXELS_FOR_THREADS, _MOST_THREADS = 20_000, 16
_LEVELS_SAMPLE = 2_000_000  # pixels


def read_images(
    files: Sequence[File], shape: Sequence[int], levels: Levels | None = None
) -> NDArray[np.uint8]:
    """The images, each stretched to `shape`, which is (height, width, 1 or 3).

    `levels` are the values of black and white in images of more than 8 bits.
    """
    height, width, channels = shape
    if channels not in (1, 3):
        raise Mistake(f"Image files give 1 or 3 channels, and this needs {channels}.")
    refuse_too_many(len(files) * math.prod(shape), "Give a smaller `size`, as in {size: 64}.")
    pixels = np.empty((len(files), height * width * channels), np.uint8)

    def read(rows: range) -> None:
        decode = _Decoder((width, height), "L" if channels == 1 else "RGB", levels)
        for row in rows:
            pixels[row] = np.frombuffer(decode(files[row]), np.uint8)

    # Small files are mostly the interpreter's work, at which threads only hinder each other.
    are_large = len(files) > 0 and math.prod(_header(files[0])[:2]) >= _PIXELS_FOR_THREADS
    size, threads = (10, _MOST_THREADS) if are_large else (1000, 1)
    parts = [range(len(files))[start : start + size] for start in range(0, len(files), size)]
    list(track(in_threads(read, parts, threads), "images", len(parts)))
    return pixels.reshape(len(files), height, width, channels)


def natural_shape(files: Sequence[File]) -> tuple[int, int, int]:
    """The median size of a sample, cut down to `MAX_SIDE`; in grey only if every image is."""
    sample = files[:: math.ceil(len(files) / _SAMPLE)]
    heights, widths, _ = zip(*map(_header, sample), strict=True)
    grey = all(_header(file).mode in _GREY_MODES for file in chain(sample, files))
    height, width = statistics.median_low(heights), statistics.median_low(widths)
    scale = min(1, MAX_SIDE / max(height, width))
    return max(1, round(height * scale)), max(1, round(width * scale)), 1 if grey else 3


def natural_levels(files: Sequence[File]) -> list[float] | None:
    """Black and white for images that all have more than 8 bits, which seldom use them all."""
    if not all(_header(file).mode in _DEEP_MODES for file in files):
        return None
    return levels_of(map(_pixels, files), len(files))


def _pixels(file: File) -> Array:
    with _opened(file) as image:
        return np.asarray(image)


def levels_of(images: Iterable[Array], how_many: int) -> list[float] | None:
    """One range for all the images, so that a brighter one stays brighter."""
    ends, samples = [], []
    for image in images:
        if len(values := image[np.isfinite(image)]):
            ends += [values.min(), values.max()]
            samples.append(values[:: 1 + len(values) * how_many // _LEVELS_SAMPLE].copy())
    if not ends or min(ends) == max(ends):
        return None
    whole = [float(min(ends)), float(max(ends))]
    usual = np.percentile(np.concatenate(samples), [0.1, 99.9]).tolist()
    # A few dead or hot pixels must not take the contrast from all the others.
    return usual if 0 < 4 * (usual[1] - usual[0]) < whole[1] - whole[0] else whole


def in_8_bits(values: Array, levels: Levels) -> NDArray[np.uint8]:
    black, white = levels
    if not black < white:
        raise Mistake("`levels` are the values of black and of white, the lower first.")
    return np.round((values - float(black)) * (255 / (white - black))).clip(0, 255).astype(np.uint8)


def refuse_too_many(size: int, fix: str) -> None:
    if size > MAX_BYTES:
        limit = f"the limit of {MAX_BYTES / 1e9:g} GB"
        raise Mistake(f"These images would take {size / 1e9:,.1f} GB, over {limit}. {fix}")


class _Decoder:
    """Gives a file's pixels at one size and mode.

    Pillow spends most of a small JPEG's time on its header. One that starts with the same bytes as
    an earlier one that needed no fitting has the same size and colours, so it skips that.
    """

    def __init__(self, size: tuple[int, int], mode: str, levels: Levels | None) -> None:
        self.size, self.mode, self.levels = size, mode, levels
        self.canvas = Image.new(mode, size)
        self.plain_header = b""

    def __call__(self, file: File) -> bytes:
        if self.plain_header:  # a failure here comes again below, where it is told
            with suppress(OSError, ValueError), open(file, "rb", buffering=0) as raw:  # noqa: PTH123
                if (content := raw.read()).startswith(self.plain_header):
                    self.canvas.frombytes(content, "jpeg", self.mode, "")
                    return self.canvas.tobytes()
        with _opened(file) as image:
            fitted = _fitted(image, self.size, self.mode, self.levels)
            if fitted is image and image.format == "JPEG" and not self.plain_header:
                bands = len(self.mode)  # the frame header is the part that states size and colours
                frame = struct.pack(">HHBHHB", 0xFFC0, 8 + 3 * bands, 8, *self.size[::-1], bands)
                before, found, _ = Path(file).read_bytes().partition(frame)
                self.plain_header = before + found if found else b""
            return fitted.tobytes()


@contextmanager
def _opened(file: File) -> Iterator[Image.Image]:
    """An open image. Whatever goes wrong with it is told with the file's name."""
    try:
        with Image.open(file, formats=FORMATS) as image:
            if math.prod(image.size) > MAX_PIXELS:
                raise ValueError(f"it is over the limit of {MAX_PIXELS:,} pixels")
            yield image
    except Exception as error:  # Pillow's decoders raise many kinds
        reason = str(error).replace(repr(str(file)), "").strip(" :.")
        message = f"The image {file} cannot be read ({reason}). Replace or remove it."
        raise Mistake(message) from error


class _Header(NamedTuple):
    height: int  # once the image is upright
    width: int
    mode: str


def _header(file: File) -> _Header:
    with _opened(file) as image:
        width, height = image.size[:: -1 if _orientation(image) > 4 else 1]
        return _Header(height, width, image.mode)


def _orientation(image: Image.Image) -> int:
    turn = image.getexif().get(_ORIENTATION) if "exif" in image.info else None
    return turn if isinstance(turn, int) else 1


def _fitted(
    image: Image.Image, size: tuple[int, int], mode: str, levels: Levels | None
) -> Image.Image:
    is_plain = not image.info.keys() & {"exif", "transparency"}
    if image.size == size and image.mode == mode and is_plain:
        return image
    image.draft(None, (2 * max(size), 2 * max(size)))  # a JPEG can skip most of its detail
    if _orientation(image) != 1:
        image = ImageOps.exif_transpose(image)
    if image.mode in _DEEP_MODES:  # `convert` would clip these at 255
        values = np.asarray(image)
        top = 1 if image.mode == "F" else 65535
        if np.isnan(values).any():
            raise ValueError("some of its pixels have no value")
        if not levels and not 0 <= values.min() <= values.max() <= top:
            raise ValueError(f"its values are not between 0 and {top}")
        image = Image.fromarray(in_8_bits(values, levels or (0, top)))
    if image.has_transparency_data:
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA"))
    return image.convert(mode).resize(size, Image.Resampling.BILINEAR)
