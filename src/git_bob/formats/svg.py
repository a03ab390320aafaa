"""Drawing an SVG from its own bytes alone."""

import re
import subprocess
import sys
import tempfile

from lxml import etree

from git_bob.core.errors import ToolError
from git_bob.core.text import one_line
from git_bob.formats import limits

MAX_SECONDS = 20
SIDE_PIXELS = 1400

_INTERNAL_REFERENCE = re.compile(r"#|data:image/(?:png|jpe?g|gif|webp)[;,]")
_RENDER_SCRIPT = f"""
import sys, resvg_py
text = sys.stdin.buffer.read().decode()
sys.stdout.buffer.write(resvg_py.svg_to_bytes(text, width={SIDE_PIXELS}, height={SIDE_PIXELS}, dpi=96))
"""


def png(data: bytes) -> bytes:
    """The drawing as a PNG."""
    # In a process of its own, because native code can be neither interrupted nor kept from crashing.
    command = [sys.executable, "-P", "-c", _RENDER_SCRIPT]
    try:
        # The renderer tries a reference that it cannot resolve as a relative path. Here that leads nowhere.
        with tempfile.TemporaryDirectory() as empty_folder:
            result = subprocess.run(
                command, input=_self_contained(data), cwd=empty_folder, capture_output=True, timeout=MAX_SECONDS
            )
    except subprocess.TimeoutExpired as error:
        raise ToolError(f"This SVG takes more than {MAX_SECONDS} s to draw.") from error
    if result.returncode:
        cause = result.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise ToolError(f"This SVG cannot be drawn ({one_line(cause)}).")
    return result.stdout


def _self_contained(data: bytes) -> bytes:
    """The SVG without references to other files, which the renderer would read past the gate."""
    with limits.reading("SVG"):
        root = etree.fromstring(data, etree.XMLParser(resolve_entities="internal", no_network=True))
    for element in root.iter(etree.Element):
        for name, value in element.items():
            if name.endswith("href") and not _INTERNAL_REFERENCE.match(value):
                del element.attrib[name]
    return etree.tostring(root, encoding="utf-8")
