"""What a change does to pictures and documents, shown in its report."""

from pathlib import PurePosixPath

from git_bob.core.errors import BobError, ToolError
from git_bob.core.forge import Change, Forge
from git_bob.core.log import log
from git_bob.core.markdown import code, fenced, folded
from git_bob.core.text import clip, count, paragraphs, printable
from git_bob.formats import files, notebook
from git_bob.git.store import BOT, Store
from git_bob.publish.proposal import Proposal
from git_bob.workspace.readable import readable_diff
from git_bob.workspace.repository import Repository

MAX_PICTURES = 8
MAX_DIFF_LENGTH = 10_000

_SHOWN = {".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg"}


def gallery(forge: Forge, repository: Repository, proposal: Proposal, base: str, tree: str, commit: str) -> str:
    """Show the new pictures of a tree that was pushed as `commit`, and a readable diff of its documents."""
    store = repository.store
    changes = repository.visible_changes(base, tree)
    pictures = []
    # A link to the forge's own copy works in a private repository too, for whoever may read it.
    if not forge.is_dry and forge.reader.file_url(commit, ""):
        for change in changes:
            if change.mode.startswith("100") and _is_picture(change.path):
                pictures.append((code(change.path), forge.reader.file_url(commit, change.path)))
        plots = _new_plots(store, proposal, base, changes)
        holder = _host(store, [plot for _, plot in plots[:MAX_PICTURES]]) if plots else ""
        if holder:
            for index, (path, _) in enumerate(plots):
                pictures.append((f"From {code(path)}", forge.reader.file_url(holder, f"{index}.png")))

    parts = [f"{caption}\n\n![picture]({url})" for caption, url in pictures[:MAX_PICTURES]]
    if len(pictures) > MAX_PICTURES:
        parts.append(f"And {count(len(pictures) - MAX_PICTURES, 'more picture')}.")
    return paragraphs(*parts, _documents(store, base, changes))


def _documents(store: Store, base: str, changes: list[Change]) -> str:
    documents = [change for change in changes if files.is_document(change.path)]
    diff = readable_diff(store, base, store.with_changes(base, documents)) if documents else ""
    if not diff:
        return ""
    return folded("What changed in notebooks and documents", fenced(printable(clip(diff, MAX_DIFF_LENGTH)), "diff"))


def _is_picture(path: str) -> bool:
    return PurePosixPath(path).suffix.lower() in _SHOWN


def _new_plots(store: Store, proposal: Proposal, base: str, changes: list[Change]) -> list[tuple[str, bytes]]:
    """List the plots that the change adds to notebooks, each with its notebook's path."""
    plots = []
    for change in changes:
        if change.deleted or not change.path.endswith(".ipynb"):
            continue
        # A notebook that saves its figures would show each of them twice.
        if any(map(_is_picture, proposal.saved_files.get(change.path, []))):
            continue
        old = _plots(store.read(base, change.path))
        plots += [(change.path, plot) for plot in _plots(store.blob(change.blob)) if plot not in old]
    return plots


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
