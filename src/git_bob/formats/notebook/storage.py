"""A Jupyter notebook as data: opened, saved in the layout that it had, and asked about its code and outputs."""

import base64
import json
import re
from typing import Any

from git_bob.core.chat import Image
from git_bob.core.errors import ToolError
from git_bob.formats import limits
from git_bob.formats.notebook import json_layout
from git_bob.formats.text import decode

Json = dict[str, Any]


def load(data: bytes) -> Json:
    """The notebook in version 4. One that has this version stays as it is, valid in every detail or not."""
    limits.check(data)
    with limits.reading("notebook"):
        text = decode(data).text
        notebook: Json = json.loads(text)
        if notebook["nbformat"] != 4:
            notebook = _upgraded(text)
        for cell in notebook["cells"]:
            if not isinstance(cell["cell_type"], str) or not isinstance(cell.get("outputs", []), list):
                raise ValueError("a cell has a wrong type or wrong outputs")
            # This raises for a source that is no text.
            source_of(cell)
        return notebook


def _upgraded(text: str) -> Json:
    import nbformat

    notebook: Json = json.loads(nbformat.writes(nbformat.reads(text, as_version=4)))
    return notebook


def is_old(data: bytes) -> bool:
    """Whether this is a notebook of a version before 4, which saving converts."""
    return re.search(rb'"nbformat"\s*:\s*[123]\b', data) is not None


def save(notebook: Json, original: bytes) -> bytes:
    """The notebook's bytes, which differ from the original's only where its content does."""
    file = decode(original)
    return file.encode(json_layout.updated(file.text, notebook))


def joined(text: str | list[str]) -> str:
    """A text as one string. A notebook holds it either whole or as a list of lines."""
    return "".join(text)


def source_of(cell: Json) -> str:
    """A cell's text."""
    return joined(cell.get("source", ""))


def _code_cells(notebook: Json) -> list[Json]:
    return [cell for cell in notebook["cells"] if cell["cell_type"] == "code"]


def code_of(data: bytes) -> list[str]:
    """The sources of the code cells."""
    return [source_of(cell) for cell in _code_cells(load(data))]


def with_outputs(original: bytes, executed: bytes) -> bytes:
    """The original, with the outputs and execution counts of an executed copy."""
    notebook = load(original)
    cells = _code_cells(notebook)
    results = _code_cells(load(executed))
    if len(cells) != len(results):
        raise ToolError(f"The executed notebook has {len(results)} code cells, and the original has {len(cells)}.")
    for cell, result in zip(cells, results, strict=True):
        cell.update(execution_count=result.get("execution_count"), outputs=result.get("outputs", []))
    return save(notebook, original)


def plots(data: bytes) -> list[Image]:
    """The PNG and JPEG outputs, in order and unscaled. An output that has both counts once."""
    images = []
    with limits.reading("notebook"):
        for cell in _code_cells(load(data)):
            for output in cell.get("outputs", []):
                image = _plot_of(output)
                if image is not None:
                    images.append(image)
    return images


def _plot_of(output: Json) -> Image | None:
    bundle = output.get("data", {})
    for media_type in ("image/png", "image/jpeg"):
        if media_type in bundle:
            return Image(media_type, base64.b64decode(joined(bundle[media_type])))
    return None
