"""The thread's attachments as part of the briefing: pictures to look at, and the beginning of other files."""

from git_bob.agent.briefing import tagged, untrusted
from git_bob.core.chat import Image, Prompt
from git_bob.core.errors import ToolError
from git_bob.core.text import count, one_line
from git_bob.core.visible import without_invisible
from git_bob.formats import files
from git_bob.tools.links import Links, addresses
from git_bob.workspace.workspace import Workspace

MAX_SHOWN = 8
PREVIEW_CHARACTERS = 1500


def attachments(workspace: Workspace, thread: str) -> Prompt:
    """`thread` is the text that the model gets, so an address that is hidden from readers fetches nothing."""
    job, links = workspace.job, workspace.helper(Links)
    if not job.request.issue.number:
        return Prompt("")
    found = [url for url in addresses(thread) if (link := job.forge.link(url)) and link.kind == "attachment"]
    links.attached.update(found)
    texts: list[str] = []
    images: list[Image] = []
    for url in found[-MAX_SHOWN:]:
        try:
            fetched = links.fetch(url)
        except ToolError as error:
            job.note(f"An attachment could not be read: {error}")
            texts.append(tagged("attachment", untrusted(str(error)), url=url))
            continue
        text, pictures = _preview(fetched.name, fetched.data)
        images += pictures[:1]
        place = f" It is picture {len(images)} of this message." if pictures else ""
        texts.append(tagged("attachment", untrusted(text) + place, url=url, name=one_line(fetched.name, 100)))
    more = f"[{count(len(found) - MAX_SHOWN, 'earlier attachment')} not shown: use read_link.]"
    return Prompt("\n".join([more] * (len(found) > MAX_SHOWN) + texts), tuple(images))


def _preview(name: str, data: bytes) -> tuple[str, tuple[Image, ...]]:
    try:
        view = files.show(name, data)
    except ToolError as error:
        return f"{error} `download` saves it.", ()
    cut = "\n[It goes on: use read_link, or download.]" * (len(view.text) > PREVIEW_CHARACTERS)
    return without_invisible(view.text[:PREVIEW_CHARACTERS]) + cut, view.images
