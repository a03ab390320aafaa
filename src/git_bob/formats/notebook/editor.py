"""Changing and creating notebooks."""

import json
import re
import uuid

from git_bob.core.errors import ToolError
from git_bob.core.text import one_line
from git_bob.formats import editing
from git_bob.formats.document import Location
from git_bob.formats.notebook import percent
from git_bob.formats.notebook.percent import OUTPUT, Cell, as_text
from git_bob.formats.notebook.storage import Json, is_old, load, save, source_of
from git_bob.formats.pairing import find_origins

_PYTHON = {"display_name": "Python 3", "language": "python", "name": "python3"}


def edit(data: bytes, old: str, new: str, location: Location) -> bytes:
    """The notebook with one passage of its text replaced."""
    notebook = load(data)
    text = editing.replace(percent.show(data), old, new).text
    if text.strip() and not text.lstrip().startswith("# %%"):
        raise ToolError("That would leave text above the first cell. Begin it with `# %%` or `# %% [markdown]`.")
    known = [as_text(cell) for cell in notebook["cells"]]
    wanted = percent.parse(text, known)
    if wanted == known:
        raise ToolError(
            f"That changes no cell. Lines that begin with `{OUTPUT}` are outputs: change the code that makes them."
        )
    return save(notebook | {"cells": _cells(notebook, wanted, [{}] * len(wanted))}, data)


def write(existing: bytes | None, content: str, location: Location) -> bytes:
    """A notebook from percent text or JSON. Of an existing one, all stays that belongs to unchanged cells."""
    given = _from_json(content) if content.lstrip().startswith("{") else None
    original = existing if existing and _opens(existing) else _empty(given)
    notebook = load(original)
    if given:
        wanted = [as_text(cell) for cell in given["cells"]]
        notebook["metadata"] = notebook.get("metadata", {}) | given.get("metadata", {})
    else:
        wanted = percent.parse(content, [as_text(cell) for cell in notebook["cells"]])
    notebook["cells"] = _cells(notebook, wanted, given["cells"] if given else [{}] * len(wanted))
    if given and original is not existing:
        _validate(notebook)
    return save(notebook, original)


def remark(before: bytes | None, after: bytes) -> str:
    """A sentence if saving converted the notebook."""
    if before and is_old(before):
        return "The notebook had an old format, and is now saved in version 4."
    return ""


def _opens(data: bytes) -> bool:
    """A notebook that is broken, such as by a merge conflict, may be written anew."""
    try:
        load(data)
    except ToolError:
        return False
    return True


def _empty(given: Json | None) -> bytes:
    metadata = (given or {}).get("metadata") or {"kernelspec": _PYTHON, "language_info": {"name": "python"}}
    return (
        json.dumps({"cells": [], "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}, indent=1) + "\n"
    ).encode()


def _from_json(content: str) -> Json:
    try:
        return load(json.dumps({"nbformat": 4} | json.loads(content)).encode())
    except (ValueError, ToolError) as error:
        raise ToolError(
            f"Nothing was written: that is not a notebook's JSON ({error}). "
            "It is easier to write cells below lines `# %%` and `# %% [markdown]`."
        ) from error


def _validate(notebook: Json) -> None:
    from nbformat.validator import iter_validate

    for error in iter_validate(notebook):
        raise ToolError(f"Nothing was written: that is not a valid notebook ({one_line(error.message)}).")


def _cells(notebook: Json, wanted: list[Cell], given: list[Json]) -> list[Json]:
    """The wanted cells, each made from the old cell that it continues, or else from what was given with it."""
    old = notebook["cells"]
    origins = _origins([as_text(cell) for cell in old], wanted)
    taken = {old[index].get("id") for index in origins.values()}
    cells = []
    for index, cell in enumerate(wanted):
        base = old[origins[index]] if index in origins else _blank(notebook, given[index], taken)
        if index in origins and as_text(base) == cell:
            cells.append(base)
        else:
            cells.append(_changed(base, cell.kind, percent.with_data(cell.source, old + given)))
    return cells


def _origins(old: list[Cell], new: list[Cell]) -> dict[int, int]:
    def fits(i: int, j: int) -> bool:
        # A cell that is unchanged somewhere else was moved, and is nobody else's origin.
        return (
            old[i] not in moved
            and new[j] not in moved
            and (old[i].kind == new[j].kind or old[i].source == new[j].source)
        )

    moved = set(old) & set(new)
    found = find_origins([f"{c.kind} {c.source}" for c in old], [f"{c.kind} {c.source}" for c in new], fits)
    free = sorted(set(range(len(old))) - set(found.values()))
    for j, cell in enumerate(new):
        if j not in found and (i := next((i for i in free if old[i] == cell), None)) is not None:
            found[j] = i
            free.remove(i)
    return found


def _blank(notebook: Json, given: Json, taken: set[str]) -> Json:
    """A new cell. It takes no outputs from the model, since only running the notebook may make those."""
    cell = {"cell_type": "", "metadata": {}, "source": []}
    cell |= {key: given[key] for key in ("metadata", "attachments") if key in given}
    # Cells have ids from version 4.5 on, and must not have them before.
    if notebook.get("nbformat_minor", 0) >= 5:
        name = str(given.get("id", ""))
        cell["id"] = (
            name if re.fullmatch(r"[\w-]{1,64}", name, re.ASCII) and name not in taken else uuid.uuid4().hex[:8]
        )
        taken.add(str(cell["id"]))
    return cell


def _changed(base: Json, kind: str, source: str) -> Json:
    before = source_of(base)
    source = editing.rewrite(before, source)
    cell = base | {
        "cell_type": kind,
        "source": source if isinstance(base.get("source"), str) else editing.lines_of(source),
    }
    if kind == "code":
        if cell.pop("attachments", None):
            raise ToolError("This cell has attached pictures, which a code cell cannot hold. Add a new cell instead.")
        # The old outputs would claim to come from the new code.
        cell |= {"execution_count": None, "outputs": []}
    else:
        cell = {key: value for key, value in cell.items() if key not in ("execution_count", "outputs")}
    return cell if kind == base["cell_type"] else dict(sorted(cell.items()))
