"""Pictures, scaled for a model."""

import io
import math
from array import array

from PIL import Image as Pillow
from PIL import UnidentifiedImageError

from git_bob.core.chat import Image
from git_bob.core.errors import ToolError
from git_bob.core.pictures import scaled
from git_bob.formats import limits, tiff

MAX_PIXELS = 80_000_000
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF")
_SAMPLE_SIDE = 512


def show(data: bytes) -> tuple[str, tuple[Image, ...]]:
    """A description of an image file, and its pictures."""
    with limits.reading("image"), open_checked(data) as source:
        headline = f"{source.format} image, {source.width} x {source.height} pixels."
        if source.format == "TIFF":
            return _show_stack(source, headline)
        if has_high_bit_depth(source):
            shown, note = stretch_contrast(source)
            return f"{headline} {note}", (scaled(shown),)
        return headline, (scaled(source),)


def open_checked(data: bytes) -> Pillow.Image:
    """Open an image without reading its pixels, and refuse one that is too large."""
    try:
        source = Pillow.open(io.BytesIO(data), formats=_FORMATS)
    except UnidentifiedImageError as error:
        raise ToolError(
            "This image is corrupt, or of a kind that cannot be shown, such as 64-bit TIFF. Open it with code."
        ) from error
    except Pillow.DecompressionBombError as error:
        raise ToolError(f"This image is too large: the limit is {MAX_PIXELS:,} pixels. Use code on it.") from error
    _check_size(source)
    return source


def _check_size(source: Pillow.Image) -> None:
    pixels = source.width * source.height
    if pixels > MAX_PIXELS:
        raise ToolError(f"This image is too large: it has {pixels:,} pixels, and the limit is {MAX_PIXELS:,}.")


def _show_stack(source: Pillow.Image, headline: str) -> tuple[str, tuple[Image, ...]]:
    shape, planes = tiff.survey(source)
    lines = [f"{headline} {shape}"]
    pictures = []
    for number, (index, name) in enumerate(planes.items(), 1):
        source.seek(index)
        _check_size(source)
        shown = source
        note = ""
        if has_high_bit_depth(source) or source.mode == "L":
            shown, note = stretch_contrast(source)
        lines.append(f"Picture {number}: {name}. {note}".rstrip())
        pictures.append(scaled(shown))
    return "\n".join(lines), tuple(pictures)


def has_high_bit_depth(source: Pillow.Image) -> bool:
    """Whether the pixels are numbers beyond 0 to 255, which look black or white unless they are scaled."""
    return source.mode.startswith(("I", "F"))


def stretch_contrast(plane: Pillow.Image) -> tuple[Pillow.Image, str]:
    """One channel in 8 bits with its contrast scaled, and a sentence on how."""
    values = plane.convert("F")
    low, high = _display_range(values)
    gain = 255 / ((high - low) or 1)
    shown = values.point(lambda value: value * gain - low * gain).convert("L")
    return shown, f"Contrast is scaled from {low:.6g} (black) to {high:.6g} (white)."


def _display_range(values: Pillow.Image) -> tuple[float, float]:
    """The values to show as black and as white, from a sample of the pixels."""
    size = (min(values.width, _SAMPLE_SIDE), min(values.height, _SAMPLE_SIDE))
    sample = array("f", values.resize(size, Pillow.Resampling.NEAREST).tobytes())
    ranked = sorted(filter(math.isfinite, sample)) or [0.0]
    # A few hot pixels must not darken all others. In a sparse image, though, those few are the signal.
    outliers = len(ranked) // 1000
    low = ranked[outliers]
    high = ranked[-1 - outliers]
    if low == high:
        return ranked[0], ranked[-1]
    return low, high
