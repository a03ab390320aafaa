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
_SAMPLE = 512


def show(data: bytes) -> tuple[str, tuple[Image, ...]]:
    """A description of an image file, and its pictures."""
    with limits.reading("image"), opened(data) as source:
        headline = f"{source.format} image, {source.width} x {source.height} pixels."
        if source.format == "TIFF":
            return _stack(source, headline)
        if is_deep(source):
            shown, note = stretched(source)
            return f"{headline} {note}", (scaled(shown),)
        return headline, (scaled(source),)


def opened(data: bytes) -> Pillow.Image:
    """An image whose pixels have not been read yet."""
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
    if (pixels := source.width * source.height) > MAX_PIXELS:
        raise ToolError(f"This image is too large: it has {pixels:,} pixels, and the limit is {MAX_PIXELS:,}.")


def _stack(source: Pillow.Image, headline: str) -> tuple[str, tuple[Image, ...]]:
    shape, planes = tiff.survey(source)
    lines, pictures = [f"{headline} {shape}"], []
    for number, (index, name) in enumerate(planes.items(), 1):
        source.seek(index)
        _check_size(source)
        shown, note = stretched(source) if is_deep(source) or source.mode == "L" else (source, "")
        lines.append(f"Picture {number}: {name}. {note}".rstrip())
        pictures.append(scaled(shown))
    return "\n".join(lines), tuple(pictures)


def is_deep(source: Pillow.Image) -> bool:
    """Whether the pixels are numbers beyond 0 to 255, which look black or white unless they are scaled."""
    return source.mode.startswith(("I", "F"))


def stretched(plane: Pillow.Image) -> tuple[Pillow.Image, str]:
    """One channel in 8 bits with its contrast scaled, and a sentence on how."""
    values = plane.convert("F")
    size = (min(values.width, _SAMPLE), min(values.height, _SAMPLE))
    sample = array("f", values.resize(size, Pillow.Resampling.NEAREST).tobytes())
    ranked = sorted(filter(math.isfinite, sample)) or [0.0]
    # A few hot pixels must not darken all others. In a sparse image, though, those few are the signal.
    spare = len(ranked) // 1000
    low, high = ranked[spare], ranked[-1 - spare]
    if low == high:
        low, high = ranked[0], ranked[-1]
    gain = 255 / ((high - low) or 1)
    shown = values.point(lambda value: value * gain - low * gain).convert("L")
    return shown, f"Contrast is scaled from {low:.6g} (black) to {high:.6g} (white)."
