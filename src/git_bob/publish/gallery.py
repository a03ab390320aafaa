"""What a change does to pictures and documents, shown in its report."""

from pathlib import PurePosixPath

from git_bob.core.errors import BobError, ToolError
from git_bob.core.forge import Change
from git_bob.core.log import log
from git_bob.core.markdown import code, fenced, folded
from git_bob.core.text import clip, count, paragraphs, printable
from git_bob.formats import files, notebook
from git_bob.git.store import BOT, Store
from git_bob.workspace.notebooks import Notebooks
from git_bob.workspace.readable import readable_diff
from git_bob.workspace.workspace import Workspace

MAX_PICTURES = 8
MAX_DIFF_LENGTH = 10_000

_SHOWN = {".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg"}


def gallery(workspace: Workspace, base: str, tree: str, commit: str) -> str:
    """The new pictures of a tree that was pushed as `commit`, and a readable diff of its documents."""
    store = workspace.store
    changes = [change for change in store.changes(base, tree) if not workspace.hides(change.path)]
    documents = [change for change in changes if files.is_document(change.path)]
    diff = readable_diff(store, base, store.with_changes(base, documents)) if documents else ""
    shown = fenced(printable(clip(diff, MAX_DIFF_LENGTH)), "diff")
    # A link to the forge's own copy works in a private repository too, for whoever may read it.
    pictures = _pictures(workspace, base, commit, changes) if workspace.job.forge.file_url(commit, "") else []
    rest = f"And {count(len(pictures) - MAX_PICTURES, 'more picture')}." if len(pictures) > MAX_PICTURES else ""
    inline = [f"{caption}\n\n![picture]({url})" for caption, url in pictures[:MAX_PICTURES]]
    return paragraphs(*inline, rest, folded("What changed in notebooks and documents", shown) if diff else "")


def _is_picture(change: Change) -> bool:
    return change.mode.startswith("100") and PurePosixPath(change.path).suffix.lower() in _SHOWN


def _pictures(workspace: Workspace, base: str, commit: str, changes: list[Change]) -> list[tuple[str, str]]:
    forge, executions = workspace.job.forge, workspace.helper(Notebooks).executions
    found = [(code(change.path), forge.file_url(commit, change.path)) for change in changes if _is_picture(change)]
    plots: list[tuple[str, bytes]] = []
    for change in changes:
        # A notebook that saves its figures would show each of them twice.
        saves = change.path in executions and any(map(_is_picture, executions[change.path].saved))
        if change.path.endswith(".ipynb") and not (change.deleted or saves):
            old = _plots(workspace.store.read(base, change.path))
            plots += [(change.path, plot) for plot in _plots(workspace.store.blob(change.blob)) if plot not in old]
    if plots and (holder := _host(workspace.store, [plot for _, plot in plots[:MAX_PICTURES]])):
        found += [
            (f"From {code(path)}", forge.file_url(holder, f"{index}.png")) for index, (path, _) in enumerate(plots)
        ]
    return found


def _plots(data: bytes | None) -> list[bytes]:
    try:
        return [plot.data for plot in notebook.plots(data)] if data else []
    except ToolError:
        return []


def _host(store: Store, plots: list[bytes]) -> str:
    """Push a notebook's plots as files, in a commit that is on no branch and so starts no CI."""
    blobs = [store.line("hash-object", "-w", "--stdin", stdin=plot) for plot in plots]
    added = [Change(f"{index}.png", "000000", "100644", blob) for index, blob in enumerate(blobs)]
    commit = store.commit(store.with_changes(store.line("mktree"), added), "", "Plots for a report", BOT)
    try:
        store.push(commit, f"refs/git-bob/plots/{commit}")
    except BobError as error:
        log.warning("The plots could not be pushed, so the report does not show them. %s", error)
        return ""
    return commit
