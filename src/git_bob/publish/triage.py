"""What reproducing gives, and the answer that is made of it."""

from dataclasses import dataclass
from typing import Literal

from git_bob.core.markdown import code, fenced, folded
from git_bob.core.text import clip, count, paragraphs, printable, some
from git_bob.publish.lead import shown
from git_bob.publish.sanitise import quoted_words, safe_line
from git_bob.workspace.repository import Repository
from git_bob.workspace.tree import Snapshot

MAX_TEST_LENGTH = 12_000
MAX_OUTPUT_LENGTH = 4000


@dataclass(frozen=True)
class Trial:
    """How the model's test ends on the newest commit. `error` is the kind of its failure, or empty if it passes."""

    command: str
    name: str
    error: str
    output: str
    is_named_in_report: bool = False


@dataclass(frozen=True)
class History:
    """How far back a test ends as it does today: to `commit`. `other` is the next older one on which it does not.

    `found` says that these two are parent and child, `range` that those between were not told apart, `always` that
    `commit` is the first, and `untestable` that the older ones which were tried cannot run the test. An `unfinished`
    search has met its limit, and in an `unsteady` one a second run has ended otherwise.
    """

    kind: Literal["found", "range", "always", "untestable", "unfinished", "unsteady"]
    commit: str
    other: str = ""
    # The commit of a merged branch that made the difference, where `commit` is the merge.
    inner: str = ""
    tried: int = 0
    skipped: int = 0


@dataclass(frozen=True)
class Triage:
    """The model's test for the commit `parent`. Without a `trial`, there is none that the program could confirm."""

    parent: str
    snapshot: Snapshot
    summary: str = ""
    trial: Trial | None = None
    objection: str = ""
    question: str = ""
    halted: str = ""

    @property
    def is_reproduced(self) -> bool:
        """Whether the test fails, and that was confirmed."""
        return self.trial is not None and bool(self.trial.error)


def triage_text(repository: Repository, triage: Triage, history: History | None, origin: str) -> str:
    """Write the answer. `origin` names the commit that made the difference, with its pull request."""
    parts = [_lead(triage, history)]
    if triage.trial and history:
        parts.append(_history(triage, history, origin))
    parts.append(quoted_words(triage.question or triage.summary, 4000))
    if triage.snapshot.changes:
        diff = fenced(printable(clip(repository.diff(triage.parent, triage.snapshot.tree), MAX_TEST_LENGTH)), "diff")
        paths = some(code(change.path) for change in triage.snapshot.changes)
        if triage.trial:
            parts += [f"The test, in {paths}:", diff]
        else:
            parts.append(folded("The model's attempt", diff))
    if triage.trial and triage.trial.error:
        output = f"$ {triage.trial.command}\n{clip(triage.trial.output.strip(), MAX_OUTPUT_LENGTH)}"
        parts += ["Its output:", fenced(printable(output), "text")]
    return paragraphs(*parts)


def _lead(triage: Triage, history: History | None) -> str:
    trial = triage.trial
    where = triage.parent[:12]
    if trial and trial.error:
        named = ", as in the report" if trial.is_named_in_report else ""
        error = f", with {code(trial.error)}{named}" if trial.error in trial.output else ""
        return f"**Reproduced.** {shown(trial.name)} fails on {where}{error}."
    if trial and history and history.other and history.kind != "unsteady":
        return f"**It no longer occurs.** {shown(trial.name)} passes on {where}, and fails on an older commit."
    if trial:
        return f"**Not reproduced.** {shown(trial.name)} passes on {where}."
    if triage.halted:
        return f"**Stopped.** {safe_line(triage.halted, 1000)}"
    if triage.question:
        return "**Not reproduced yet.** The report needs more:"
    if triage.objection:
        return f"**Not reproduced.** The model's test shows nothing: {safe_line(triage.objection, 400)}."
    return "**Not reproduced.** The model wrote no test."


def _history(triage: Triage, history: History, origin: str) -> str:
    fails = triage.is_reproduced
    today = "fails" if fails else "passes"
    earlier = "passes" if fails else "fails"
    commit = history.commit[:12]
    other = history.other[:12]
    if history.kind == "found":
        what = "The bug came with" if fails else "It was mended by"
        text = f"**{what}** {origin}. The test {today} there and {earlier} on its parent, twice each."
    elif history.kind == "range":
        text = f"The test {earlier} on {other} and {today} on {commit}. The commits between were not told apart."
    elif history.kind == "unsteady":
        text = f"No commit is named: around {commit}, the test does not end in the same way each time."
    elif not fails:
        text = (
            f"It fails on no older commit that was tried, back to {commit}. So either the test misses the bug, or the "
            "report must add the version, the platform, and an input that shows it."
        )
    elif history.kind == "always":
        text = f"**It was always there,** as far as the commits that were tried show: it fails on the first, {commit}."
    elif history.kind == "untestable":
        text = (
            f"**No commit was found without it.** It fails on {commit}, and the older ones tried cannot run the test."
        )
    else:
        text = f"It fails as far back as {commit}. The search stopped there, before it found a commit that passes."
    tried = f"Tried: {count(history.tried, 'older commit')}"
    if history.skipped:
        tried += f", of which {history.skipped} could not run the test"
    return f"{text} {tried}."
