"""The text of a PDF, page by page."""

import io
import logging
import time
from functools import lru_cache

from pypdf import PdfReader

from git_bob.core.errors import ToolError
from git_bob.core.text import printable
from git_bob.formats import limits
from git_bob.formats.document import ReadOnlyFormat

MAX_PAGES = 500
MAX_SECONDS = 30

# pypdf reports each flaw that it works around, quoting the file, and that would end up in the job's log.
logging.getLogger("pypdf").setLevel(logging.CRITICAL)


# A long PDF is read in parts, and extracting it is slow.
@lru_cache(maxsize=2)
def show(data: bytes) -> str:
    """Each page's text below its number."""
    deadline = time.monotonic() + MAX_SECONDS
    with limits.reading("PDF"):
        reader = PdfReader(io.BytesIO(data))
        # Many PDFs are encrypted only to restrict printing, and open with the empty password.
        if reader.is_encrypted and not reader.decrypt(""):
            raise ToolError("This PDF is encrypted with a password. Ask for a copy without one.")
        parts = []
        for number, page in enumerate(reader.pages, 1):
            if number > MAX_PAGES or time.monotonic() > deadline:
                parts.append(
                    f"[Pages {number} to {len(reader.pages)} are left out: the limits are {MAX_PAGES} pages and "
                    f"{MAX_SECONDS} s. Read them with code.]\n"
                )
                break
            text = printable(page.extract_text()).strip() or "[No text. The page may be a scan or a figure.]"
            parts.append(f"[Page {number}]\n{text}\n")
        return "\n".join(parts)


FORMAT = ReadOnlyFormat(show, libraries="reportlab or pypdf")
