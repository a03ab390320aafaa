"""A notebook's cells as text in the percent format, and back."""

import re
import zlib
from dataclasses import dataclass, replace

from git_bob.core.errors import ToolError
from git_bob.core.text import count, encodable, one_line, printable
from git_bob.formats import limits
from git_bob.formats.editing import unix
from git_bob.formats.notebook.storage import Json, joined, load, source_of

OUTPUT = "#out>"
MAX_OUTPUT_LINES = 20
MAX_OUTPUT_LINE_LENGTH = 200

_MARKER = re.compile(r"^# ?%%(?:[ \t]+(.*))?$", re.MULTILINE)
# A line of a cell that looks like one of ours is shown behind a backslash.
_LOOKALIKE = rf"(?=\\*(?:# ?%%(?:[ \t]|$)|{OUTPUT}))"
_BASE64 = re.compile(r"(?<=base64,)[A-Za-z0-9+/=]{64,}(?:\n[A-Za-z0-9+/=]{20,})*|[A-Za-z0-9+/]{1000,}=*")
_LEFT_OUT = re.compile(r"\[data [0-9a-f]{8}\]")


@dataclass(frozen=True)
class Cell:
    """A cell as text tells it."""

    kind: str
    source: str


def show(data: bytes) -> str:
    """Every cell below a `# %%` line, with the gist of its outputs."""
    cells = load(data)["cells"]
    with limits.reading("notebook"):
        return encodable("\n".join(map(_shown, cells)))


def as_text(cell: Json) -> Cell:
    """What `parse` makes of a cell that was shown and left alone."""
    return Cell(cell["cell_type"], encodable(_trimmed(_without_data(unix(source_of(cell))))))


def _shown(cell: Json) -> str:
    told = as_text(cell)
    marker = "# %%" if told.kind == "code" else f"# %% [{told.kind}]"
    source = re.sub(f"(?m)^{_LOOKALIKE}", r"\\", told.source)
    outputs = [line for output in cell.get("outputs", []) for line in _output(output).splitlines()]
    return "\n".join([marker, *filter(None, [source]), *(f"{OUTPUT} {line}".rstrip() for line in _few(outputs))]) + "\n"


def _few(lines: list[str]) -> list[str]:
    half = MAX_OUTPUT_LINES // 2
    if len(lines) > MAX_OUTPUT_LINES + 1:
        lines = [*lines[:half], f"[… {count(len(lines) - 2 * half, 'more line')}]", *lines[-half:]]
    return [line if len(line) <= MAX_OUTPUT_LINE_LENGTH else line[:MAX_OUTPUT_LINE_LENGTH] + "…" for line in lines]


def _output(output: Json) -> str:
    if output.get("output_type") == "error":
        return printable(one_line(f"{output.get('ename')}: {output.get('evalue')}"))
    bundle = output.get("data", {"text/plain": output.get("text", "")})
    # With a checksum, so that a diff shows a plot that changed.
    if picture := next((kind for kind in sorted(bundle) if kind.startswith("image/")), None):
        return f"[{picture} {_checksum(joined(bundle[picture]).strip())}]"
    if text := bundle.get("text/markdown") or bundle.get("text/plain"):
        # A progress bar draws over its line, and only the last state counts.
        lines = (line.rstrip("\r").rpartition("\r")[2] for line in joined(text).split("\n"))
        return _without_data(printable("\n".join(lines)))
    return "".join(f"[{kind}]" for kind in sorted(bundle) if kind != "text/plain")


def _checksum(text: str) -> str:
    return f"{zlib.crc32(text.encode(errors='replace')):08x}"


def _without_data(text: str) -> str:
    return _BASE64.sub(lambda match: _stand_in(match[0]), text)


def _stand_in(data: str) -> str:
    return f"[data {_checksum(data)}]"


def with_data(source: str, cells: list[Json]) -> str:
    """A source with the base64 put back that was left out when these cells were shown."""
    if not _LEFT_OUT.search(source):
        return source
    known = {_stand_in(data): data for cell in cells for data in _BASE64.findall(unix(source_of(cell)))}
    return _LEFT_OUT.sub(lambda match: known.get(match[0], match[0]), source)


def _trimmed(source: str) -> str:
    lines = source.split("\n")
    filled = [index for index, line in enumerate(lines) if line.strip()]
    return "\n".join(lines[filled[0] : filled[-1] + 1]) if filled else ""


def parse(text: str, known: list[Cell]) -> list[Cell]:
    """The cells of a text. Outputs are passed over, and `known` cells are taken literally."""
    lead, *rest = _MARKER.split(unix(text))
    if lead.strip() and not rest:
        raise ToolError(
            "A notebook needs cells. Begin each code cell with a line `# %%`, and each text cell with a line "
            "`# %% [markdown]`."
        )
    cells = [_cell(title or "", body) for title, body in zip(rest[::2], rest[1::2], strict=True)]
    # Jupytext puts the notebook's metadata first, as a comment.
    if (lead := re.sub(r"(?s)\A\s*# ---\n# jupyter:.*?\n# ---\n", "", lead)).strip():
        cells.insert(0, _cell("", lead))
    prose = {cell for cell in cells if cell.kind != "code"} - set(known)
    if _is_commented([cell.source for cell in prose]):
        return [replace(cell, source=re.sub("(?m)^# ?", "", cell.source)) if cell in prose else cell for cell in cells]
    return cells


def _cell(title: str, body: str) -> Cell:
    named = re.search(r"\[(markdown|md|raw)\]", title)
    source = re.sub(f"(?m)^{OUTPUT}.*\n?", "", body)
    source = re.sub(rf"(?m)^\\{_LOOKALIKE}", "", source)
    return Cell(named[1].replace("md", "markdown") if named else "code", _trimmed(source))


def _is_commented(sources: list[str]) -> bool:
    """Whether prose is written behind `# `, as in a script. Lone lines such as `# Title` are headings instead."""
    lines = [line for source in sources for line in source.split("\n") if line.strip()]
    telling = any(source.startswith("# #") or re.search(r"\S\n#", source) for source in sources)
    return telling and all(line == "#" or line.startswith("# ") for line in lines)
