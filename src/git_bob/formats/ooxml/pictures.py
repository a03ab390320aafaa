"""The images that a document's Markdown names."""

import io
import posixpath
import re
from dataclasses import dataclass
from urllib.parse import unquote

from PIL import ExifTags, ImageOps

from git_bob.core.errors import ToolError
from git_bob.formats import image, limits, svg
from git_bob.formats.document import Location


@dataclass(frozen=True)
class Embedded:
    """An image that Office can show, with its natural size in points."""

    data: bytes
    width: float
    height: float

    def within(self, width: float, height: float, most: float = 1) -> tuple[float, float]:
        """The largest size that fits a box, at no more than `most` times the natural one."""
        scale = min(width / self.width, height / self.height, most)
        return self.width * scale, self.height * scale


@dataclass(frozen=True)
class Pictures:
    """The repository's images, as seen from one document. `read` passes the gate."""

    location: Location

    def get(self, source: str) -> Embedded:
        """The image at a path from the document's folder, or else from the root."""
        data = self._find(source)
        try:
            limits.check(data)
            return _embedded(svg.png(data) if source.lower().endswith(".svg") else data)
        except ToolError as error:
            raise ToolError(f"Nothing was written, because of {source}. {error}") from error

    def _find(self, source: str) -> bytes:
        if re.match(r"[A-Za-z][\w+.-]+:|//", source):
            raise ToolError(f"Nothing was written: the image {source[:100]} must be a file in the repository.")
        for name in dict.fromkeys((source, unquote(source))):
            beside = posixpath.normpath(posixpath.join(posixpath.dirname(self.location.path), name))
            for path in (name.lstrip("/"),) if name.startswith("/") else (beside, name):
                if (data := self.location.read(path)) is not None:
                    return data
        raise ToolError(
            f"Nothing was written: the image {source} is neither beside the document nor at that path from the "
            "repository's root. Make it first, or mend the path."
        )


def _embedded(data: bytes) -> Embedded:
    with limits.reading("image"), image.opened(data) as source:
        source.load()
        stated = float(source.info.get("dpi", (0,))[0])
        points = 72 / (stated if stated >= 50 else 96)
        # Office ignores a camera's rotation, and python-docx knows a JPEG only by its JFIF or Exif header.
        is_upright = source.getexif().get(ExifTags.Base.Orientation, 1) == 1
        if is_upright and (source.format in ("PNG", "GIF") or data[6:10] in (b"JFIF", b"Exif")):
            return Embedded(data, source.width * points, source.height * points)
        upright = image.stretched(source)[0] if image.is_deep(source) else ImageOps.exif_transpose(source)
        saved = io.BytesIO()
        if source.format in ("JPEG", "MPO"):
            upright.convert("RGB").save(saved, "JPEG", quality=92)
        else:
            upright.convert("RGBA").save(saved, "PNG")
        return Embedded(saved.getvalue(), upright.width * points, upright.height * points)
