"""Tools that make pictures and speech. Without a key they say so, and the rest of the work goes on."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath

from git_bob.core.errors import ModelError, ToolError
from git_bob.core.job import Job
from git_bob.core.redact import redact_known
from git_bob.formats import files
from git_bob.formats.files import View
from git_bob.workspace.workspace import Workspace

MAX_IMAGES = 12


@contextmanager
def _reported(job: Job, path: str) -> Iterator[None]:
    try:
        yield
    except ModelError as error:
        job.note(f"`{path}` could not be made. {error}")
        raise ToolError(f"{error} Go on without it.") from error


def generate_image(workspace: Workspace, path: str, prompt: str) -> View:
    """Have an image model draw an illustration, as .png, .jpg or .webp. Plot data and draw diagrams with code."""
    from PIL import Image

    from git_bob.models.media import draw

    job, suffix = workspace.job, PurePosixPath(path).suffix.lower()
    if suffix not in (".png", ".jpg", ".jpeg", ".webp"):
        raise ToolError("The path must end in .png, .jpg or .webp.")
    workspace.writable(path)
    # Their price is not always known, so the limit on cost alone cannot bound them.
    if job.budget.images >= MAX_IMAGES:
        raise ToolError(f"One run makes at most {MAX_IMAGES} pictures.")
    with _reported(job, path):
        made = draw(redact_known(prompt))
    job.budget.images += 1
    job.budget.add(made.usage)
    picture = Image.open(io.BytesIO(made.data))
    kind = Image.registered_extensions()[suffix]
    (picture.convert("RGB") if kind == "JPEG" else picture).save(saved := io.BytesIO(), kind)
    workspace.put(path, saved.getvalue())
    job.note(f"`{path}` was drawn by an image model.")
    return View(f"Created {path}.", files.show(path, saved.getvalue()).images)


def speech(job: Job, path: str, text: str) -> bytes:
    """An MP3 file in which the text is read aloud."""
    from git_bob.formats import mp3
    from git_bob.models.media import speak

    def pieces() -> Iterator[tuple[bytes, int]]:
        for made in speak(redact_known(text)):
            job.budget.add(made.usage)
            job.budget.check_spending()
            yield made.data, made.rate

    if not text.strip():
        raise ToolError("The content of an .mp3 file is the text to read aloud, and it is empty.")
    with _reported(job, path):
        data = mp3.encode(pieces())
    job.note(f"`{path}` is synthetic speech.")
    return data
