"""Pictures in a size and format that every provider takes."""

import io

from PIL import Image as Pillow
from PIL import ImageOps

from git_bob.core.chat import Image

MAX_SIDE_PIXELS = 1568


def scaled(source: Pillow.Image) -> Image:
    """The picture upright, on white, and no larger than a model can use."""
    shown = ImageOps.exif_transpose(source).convert("RGBA")
    shown.thumbnail((MAX_SIDE_PIXELS, MAX_SIDE_PIXELS))
    flat = Pillow.alpha_composite(Pillow.new("RGBA", shown.size, "white"), shown).convert("RGB")
    kind = "JPEG" if source.format == "JPEG" else "PNG"
    saved = io.BytesIO()
    flat.save(saved, kind)
    return Image(f"image/{kind.lower()}", saved.getvalue())
