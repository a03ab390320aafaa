"""Executing the notebooks that the model made or changed, and keeping what they save."""

import json
from dataclasses import dataclass, field, replace

from git_bob.core.chat import Image
from git_bob.core.errors import ToolError
from git_bob.core.forge import Change
from git_bob.core.log import log
from git_bob.core.text import clip, paragraphs, printable, some
from git_bob.formats import files, notebook
from git_bob.formats.files import View
from git_bob.formats.limits import MAX_FILE_BYTES
from git_bob.formats.text import to_text
from git_bob.sandbox.process import CommandResult
from git_bob.workspace.kernels import Kernels
from git_bob.workspace.large_files import content_of
from git_bob.workspace.tree import Frozen, Tree
from git_bob.workspace.workspace import Workspace

MAX_PLOTS = 8
MAX_ROUNDS = 3
# A notebook that takes longer is not run again after every edit, only on request and at the end.
QUICK_SECONDS = 20

_PROSE = (".md", ".rst", ".docx", ".pptx", ".tex", ".mp3")


@dataclass
class Execution:
    """A notebook's last run: of which code, with which result, and which tree it left."""

    code: list[str]
    ran: CommandResult
    tree: str
    saved: list[Change] = field(default_factory=list)
    undo: list[Change] = field(default_factory=list)
    withheld: dict[str, str] = field(default_factory=dict)


def _code(data: bytes | None) -> list[str] | None:
    try:
        return notebook.code_of(data) if data else None
    except ToolError:
        return None


class Notebooks:
    """Each run is on a fresh export, like a check, so that only what will be committed can sway it."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.executions: dict[str, Execution] = {}

    def after_edits(self) -> View:
        """Run the quick notebooks whose code the model's last calls have changed."""
        workspace, views = self.workspace, []
        for path in sorted(path for path in workspace.edited if path.endswith(".ipynb") and not workspace.no_sandbox):
            code, last = _code(self._read(path)), self.executions.get(path)
            known = last.code if last else _code(workspace.store.read(workspace.commit, path))
            if code and code != known and not (last and last.ran.seconds > QUICK_SECONDS):
                views.append(self.run(path))
        workspace.edited.clear()
        return _joined(views)

    def freeze(self, base: str) -> tuple[Frozen, View]:
        """The work, after every new or changed notebook whose last run may be out of date has run, and the failures."""
        workspace = self.workspace
        self.executions = {path: last for path, last in self.executions.items() if self._read(path)}
        frozen = workspace.freeze()
        tree = frozen.tree
        changes = workspace.store.changes(base, tree)
        moved = [_code(workspace.store.read(base, c.path)) for c in changes if c.deleted and c.path.endswith(".ipynb")]
        due = set(self.executions)
        for change in changes:
            if change.path.endswith(".ipynb") and not change.deleted and not workspace.hides(change.path):
                before = moved if change.added else [_code(workspace.store.read(base, change.path))]
                if (code := _code(workspace.store.blob(change.blob))) and code not in before:
                    due.add(change.path)
        views: dict[str, View] = {}
        # One notebook may read what another saves, so a run can put an earlier one out of date.
        for rounds_left in reversed(range(min(len(due), MAX_ROUNDS) + 1 if not workspace.no_sandbox else 0)):
            worth_it = (path for path in sorted(due) if path not in views or self.executions[path].ran.passed)
            stale = [path for path in worth_it if not self._is_current(path, frozen.tree)]
            if not stale:
                break
            if not rounds_left:
                workspace.job.note(f"Other notebooks changed files after `{stale[0]}` ran, so it may be out of date.")
                break
            views |= {path: self.run(path) for path in stale}
            frozen = workspace.freeze()
        for execution in self.executions.values():
            frozen.withheld.update(execution.withheld)
        return frozen, _joined([view for path, view in views.items() if not self.executions[path].ran.passed])

    def _read(self, path: str) -> bytes | None:
        try:
            return self.workspace.readable(path).read_bytes()
        except ToolError:
            return None

    def _is_current(self, path: str, tree: str) -> bool:
        last = self.executions.get(path)
        if not (last and last.ran.passed and last.code == _code(self._read(path))):
            return False
        store = self.workspace.store
        changed = (change.path for change in store.changes(last.tree, tree) if not change.path.endswith(_PROSE))
        return all(
            name.endswith(".ipynb") and _code(store.read(last.tree, name)) == _code(store.read(tree, name))
            for name in changed
        )

    def run(self, path: str) -> View:
        """Execute a notebook. If it passes, it gets its outputs and its files are kept. If not, nothing changes."""
        workspace, store = self.workspace, self.workspace.store
        original = workspace.readable(path).read_bytes()
        code, frozen = notebook.code_of(original), workspace.freeze()
        # What an earlier version did to files must not outlive its code, unless they have been changed since.
        last = self.executions.get(path) or Execution(code, CommandResult(0, "", 0), frozen.tree)
        since = {change.path for change in store.changes(last.tree, frozen.tree)}
        gone = [change for change in last.undo if change.path not in since]
        with workspace.job.budget.clock(running=False), workspace.export(store.with_changes(frozen.tree, gone)) as tree:
            ran, executed = self._execute(path, original, tree)
            execution = self.executions[path] = Execution(code, ran, frozen.tree, undo=gone)
            log.info("Notebook: %s: %s", path, "passed" if ran.passed else "failed")
            if not ran.passed:
                ending = "It ran out of time." if ran.code is None else clip(ran.output.strip(), 6000)
                return View(f"The notebook {path} was executed, and failed. {ending}", _plots(executed))
            self._keep(execution, tree, gone, path)
        workspace.put(path, notebook.with_outputs(original, executed))
        execution.tree = workspace.freeze().tree
        saved = f"It saved {some(change.path for change in execution.saved)}." if execution.saved else ""
        lost = "\n".join(f"{name} is not kept, because {why}." for name, why in list(execution.withheld.items())[:10])
        shown = clip(files.show(path, executed).text, 8000)
        return View(
            paragraphs(f"The notebook {path} was executed without an error. {saved}", lost, shown), _plots(executed)
        )

    def _execute(self, path: str, original: bytes, tree: Tree) -> tuple[CommandResult, bytes]:
        workspace, result = self.workspace, tree.tmp / "notebook.json"
        result.write_text(json.dumps(json.loads(to_text(original))), encoding="utf-8")
        command = workspace.helper(Kernels).command("notebook", path) + ' "$TMPDIR/notebook.json"'
        ran = workspace.run(command, workspace.job.settings.limits.minutes * 60, tree)
        ran = replace(ran, output=printable(ran.output))
        if result.is_symlink() or not result.is_file() or result.stat().st_size > MAX_FILE_BYTES:
            return replace(
                ran, code=1, output=f"Its outputs exceed {MAX_FILE_BYTES // 10**6} MB, or are gone."
            ), original
        return ran, result.read_bytes()

    def _keep(self, execution: Execution, tree: Tree, gone: list[Change], path: str) -> None:
        workspace = self.workspace
        after = workspace.freeze(tree)
        execution.saved = [change for change in after.changes if change.path != path and change.mode != "120000"]
        kept = {change.path for change in execution.saved}
        reverse = workspace.store.changes(after.tree, tree.source)
        execution.undo = [change for change in reverse if change.path in kept and change.mode != "120000"]
        ignored = [name for name in tree.ignored() if not workspace.is_mounted(name)]
        execution.withheld = after.withheld | dict.fromkeys(ignored, "`.gitignore` matches it")
        for change in (*gone, *execution.saved):
            workspace.put(change.path, None if change.deleted else content_of(workspace.store, change.blob))


def _plots(data: bytes) -> tuple[Image, ...]:
    try:
        return tuple(
            image for plot in notebook.plots(data)[:MAX_PLOTS] for image in files.show("plot.png", plot.data).images
        )
    except ToolError:
        return ()


def _joined(views: list[View]) -> View:
    return View(
        paragraphs(*(view.text for view in views)), tuple(image for view in views for image in view.images)[:MAX_PLOTS]
    )
