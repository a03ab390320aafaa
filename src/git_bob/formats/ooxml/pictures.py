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

    def size_within(self, width: float, height: float, max_scale: float = 1) -> tuple[float, float]:
        """The largest size that fits a box, at no more than `max_scale` times the natural one."""
        scale = min(width / self.width, height / self.height, max_scale)
        return self.width * scale, self.height * scale


@dataclass(frozen=True)
class Pictures:
    """The repository's images, as seen from one document."""

    location: Location

    def get(self, source: str) -> Embedded:
        """The image at a path from the document's folder, or else from the root."""
        data = self._find(source)
        try:
            limits.check(data)
            if source.lower().endswith(".svg"):
                data = svg.png(data)
            return _embed(data)
        except ToolError as error:
            raise ToolError(f"Nothing was written, because of {source}. {error}") from error

    def _find(self, source: str) -> bytes:
        if re.match(r"[A-Za-z][\w+.-]+:|//", source):
            raise ToolError(f"Nothing was written: the image {source[:100]} must be a file in the repository.")
        for path in self._candidate_paths(source):
            data = self.location.read(path)
            if data is not None:
                return data
        raise ToolError(
            f"Nothing was written: the image {source} is neither beside the document nor at that path from the "
            "repository's root. Make it first, or mend the path."
        )

    def _candidate_paths(self, source: str) -> list[str]:
        """The paths that a source may mean, as it is written and then without its percent escapes."""
        names = [source]
        if unquote(source) != source:
            names.append(unquote(source))
        folder = posixpath.dirname(self.location.path)
        paths = []
        for name in names:
            if name.startswith("/"):
                paths.append(name.lstrip("/"))
            else:
                paths += [posixpath.normpath(posixpath.join(folder, name)), name]
        return paths


def _embed(data: bytes) -> Embedded:
    """The image as it is if Office shows it rightly, and else converted to JPEG or PNG."""
    with limits.reading("image"), image.open_checked(data) as source:
        source.load()
        dpi = float(source.info.get("dpi", (0,))[0])
        points_per_pixel = 72 / (dpi if dpi >= 50 else 96)
        # Office ignores a camera's rotation, and python-docx knows a JPEG only by its JFIF or Exif header.
        is_upright = source.getexif().get(ExifTags.Base.Orientation, 1) == 1
        is_supported = source.format in ("PNG", "GIF") or data[6:10] in (b"JFIF", b"Exif")
        if is_upright and is_supported:
            return Embedded(data, source.width * points_per_pixel, source.height * points_per_pixel)

        if image.has_high_bit_depth(source):
            converted, _ = image.stretch_contrast(source)
        else:
            converted = ImageOps.exif_transpose(source)
        stream = io.BytesIO()
        if source.format in ("JPEG", "MPO"):
            converted.convert("RGB").save(stream, "JPEG", quality=92)
        else:
            converted.convert("RGBA").save(stream, "PNG")
        return Embedded(stream.getvalue(), converted.width * points_per_pixel, converted.height * points_per_pixel)
