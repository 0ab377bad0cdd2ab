"""Image files as pixels of one shape: upright, opaque, and 8 bits deep."""

import math
import os
import statistics
import struct
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from assay.arrays import Array
from assay.data.limits import refuse_too_large
from assay.data.readers.threads import in_threads
from assay.errors import Mistake
from assay.progress import track

File = str | os.PathLike[str]
Levels = Sequence[float]
MAX_PIXELS = 80_000_000  # of one file
MAX_SIDE = 224  # where no size is asked for
# Pillow knows more, but hands some of them to other programs.
FORMATS = ("JPEG", "PNG", "BMP", "GIF", "TIFF", "WEBP", "AVIF", "PPM")
_DEEP_MODES = ("I", "I;16", "I;16B", "I;16L", "F")  # grey, with more than 8 bits
_GREY_MODES = ("1", "L", "LA", *_DEEP_MODES)
_ORIENTATION = 0x0112
_SAMPLE = 200
_PIXELS_FOR_THREADS = 20_000
_MOST_THREADS = 16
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
    pixels = allocate(len(files), *shape)

    # Small files are mostly the interpreter's work, at which threads only hinder each other.
    are_large = math.prod(_header(files[0])[:2]) >= _PIXELS_FOR_THREADS
    batch_size, threads = (10, _MOST_THREADS) if are_large else (1000, 1)

    def read(start: int) -> None:
        batch = files[start : start + batch_size]
        mode = "L" if channels == 1 else "RGB"
        for row, content in enumerate(_decoded(batch, (width, height), mode, levels), start):
            pixels[row] = np.ndarray(shape, np.uint8, content)

    starts = range(0, len(files), batch_size)
    list(track(in_threads(read, starts, threads), "images", len(starts)))
    return pixels


def natural_sides(files: Sequence[File]) -> list[int]:
    """The median height and width of a sample, cut down to `MAX_SIDE`."""
    heights, widths, _ = zip(*map(_header, _sample(files)), strict=True)
    sides = statistics.median_low(heights), statistics.median_low(widths)
    scale = min(1, MAX_SIDE / max(sides))
    return [max(1, round(side * scale)) for side in sides]


def are_grey(files: Sequence[File]) -> bool:
    """Whether no image has colour. A sample comes first, which usually settles it."""
    return _all_have_mode(chain(_sample(files), files), _GREY_MODES)


def _sample(files: Sequence[File]) -> Sequence[File]:
    return files[:: math.ceil(len(files) / _SAMPLE)]


def natural_levels(files: Sequence[File]) -> list[float] | None:
    """Black and white for images that all have more than 8 bits, which seldom use them all."""
    if not _all_have_mode(files, _DEEP_MODES):
        return None
    return levels_of(map(_pixels, files), len(files))


def _all_have_mode(files: Iterable[File], modes: Sequence[str]) -> bool:
    return all(mode in modes for _, _, mode in map(_header, files))


def _pixels(file: File) -> Array:
    with _opened(file) as image:
        return np.asarray(image)


def levels_of(images: Iterable[Array], how_many: int) -> list[float] | None:
    """One range for all the images, so that a brighter one stays brighter."""
    ends = []
    samples = []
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


def allocate(n_images: int, *shape: int) -> NDArray[np.uint8]:
    """An array for this many images of one shape, unless that is over the limit."""
    refuse_too_large(n_images * math.prod(shape), 1, "Give a smaller `size`, as in {size: 64}.")
    return np.empty((n_images, *shape), np.uint8)


def _decoded(
    files: Iterable[File], size: tuple[int, int], mode: str, levels: Levels | None
) -> Iterator[bytes]:
    """Each file's pixels, at one size and mode.

    Pillow spends most of a small JPEG's time on its header. One that starts with the same bytes as
    an earlier one that needed no fitting has the same size and colours, so it skips that.
    """
    canvas = Image.new(mode, size)
    plain_header = b""
    for file in files:
        if plain_header:  # a failure here comes again below, where it is reported
            with suppress(OSError, ValueError), open(file, "rb", buffering=0) as raw:  # noqa: PTH123
                if (content := raw.read()).startswith(plain_header):
                    canvas.frombytes(content, "jpeg", mode, "")
                    yield canvas.tobytes()
                    continue
        with _opened(file) as image:
            fitted = _fitted(image, size, mode, levels)
            if fitted is image and image.format == "JPEG" and not plain_header:
                bands = len(mode)  # the frame header is the part that states size and colours
                frame = struct.pack(">HHBHHB", 0xFFC0, 8 + 3 * bands, 8, *size[::-1], bands)
                before, found, _ = Path(file).read_bytes().partition(frame)
                plain_header = found and before + found
            yield fitted.tobytes()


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
        raise Mistake(
            f"The image {file} cannot be read ({reason}). Replace or remove it."
        ) from error


def _header(file: File) -> tuple[int, int, str]:
    """The height and width of the image once it is upright, and its mode."""
    with _opened(file) as image:
        if _orientation(image) in (5, 6, 7, 8):  # it lies on its side
            return *image.size, image.mode
        return image.height, image.width, image.mode


def _orientation(image: Image.Image) -> object:
    """As EXIF numbers it: 1 is upright."""
    return "exif" in image.info and image.getexif().get(_ORIENTATION)


def _fitted(
    image: Image.Image, size: tuple[int, int], mode: str, levels: Levels | None
) -> Image.Image:
    is_plain = not image.info.keys() & {"exif", "transparency"}
    if image.size == size and image.mode == mode and is_plain:
        return image
    image.draft(None, (2 * max(size), 2 * max(size)))  # a JPEG can skip most of its detail
    if _orientation(image) in range(2, 9):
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
