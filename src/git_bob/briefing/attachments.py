"""The thread's attachments as part of the briefing: pictures to look at, and the beginning of other files."""

from git_bob.briefing.tags import tagged, untrusted
from git_bob.core.chat import Image, Prompt, View
from git_bob.core.errors import ToolError
from git_bob.core.notes import Notes
from git_bob.core.text import count, one_line
from git_bob.core.visible import without_invisible
from git_bob.formats import files
from git_bob.tools.links import Fetched, Links, addresses

MAX_SHOWN = 8
PREVIEW_CHARACTERS = 1500


def attachments(links: Links, shown: str, notes: Notes) -> Prompt:
    """Preview the attachments in the text that the model gets. An address that readers cannot see fetches nothing."""
    urls = []
    for url in addresses(shown):
        link = links.forge.link(url)
        if link and link.kind == "attachment":
            urls.append(url)
    links.attached.update(urls)

    texts = []
    images: list[Image] = []
    if len(urls) > MAX_SHOWN:
        texts.append(f"[{count(len(urls) - MAX_SHOWN, 'earlier attachment')} not shown: use read_link.]")
    for url in urls[-MAX_SHOWN:]:
        try:
            fetched = links.fetch(url)
        except ToolError as error:
            notes.add(f"An attachment could not be read: {error}")
            texts.append(tagged("attachment", untrusted(str(error)), url=url))
            continue
        preview = _preview(fetched)
        text = untrusted(preview.text)
        if preview.images:
            images.append(preview.images[0])
            text += f" It is picture {len(images)} of this message."
        texts.append(tagged("attachment", text, url=url, name=one_line(fetched.name, 100)))
    return Prompt("\n".join(texts), tuple(images))


def _preview(fetched: Fetched) -> View:
    try:
        view = files.show(fetched.name, fetched.data)
    except ToolError as error:
        return View(f"{error} `download` saves it.")
    text = without_invisible(view.text[:PREVIEW_CHARACTERS])
    if len(view.text) > PREVIEW_CHARACTERS:
        text += "\n[It goes on: use read_link, or download.]"
    return View(text, view.images)
