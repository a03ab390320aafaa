"""Replaying one past fix from its parent: the verdict on the real fix, and a model's attempt at it."""

import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path

from git_bob.agent.briefing import untrusted
from git_bob.checks.evidence import Evidence
from git_bob.checks.rules import Kind
from git_bob.checks.verdict import Verdict, judge
from git_bob.cli.past_fixes import PastFix
from git_bob.cli.wiring import new_job
from git_bob.core.errors import BobError
from git_bob.core.forge import Remote
from git_bob.core.job import Job, Rules
from git_bob.core.markdown import code
from git_bob.core.redact import redact
from git_bob.core.text import error_line, one_line, some
from git_bob.core.threads import Command, Issue, Post, Request
from git_bob.forges.terminal import Local
from git_bob.git.store import Store
from git_bob.publish.lead import lead
from git_bob.publish.work import Destination
from git_bob.triggers.attempt import Attempt
from git_bob.workspace.checking import Checking
from git_bob.workspace.job_store import store_of
from git_bob.workspace.workspace import Workspace

SHOWN_BY_TESTS = (Verdict.PROVEN, Verdict.TESTED)


@dataclass(frozen=True)
class Solver:
    """A model, and the US dollars that it may still spend."""

    model: str
    dollars: float


@dataclass(frozen=True)
class Trial:
    """A model's attempt. `cost` is in US dollars, or None where the model has no known price."""

    solved: bool
    cause: str
    cost: float | None
    cost_is_estimate: bool
    seconds: float


@dataclass(frozen=True)
class Replay:
    """The verdict on a real fix. `cause` says why it is not `proven`."""

    fix: PastFix
    verdict: Verdict
    cause: str
    seconds: float
    trial: Trial | None = None


def replay(checkout: Path, rules: Rules, fix: PastFix, solver: Solver | None) -> Replay:
    """Judge a real fix. If its tests can judge another, let the solver try."""
    began = time.monotonic()
    rules = replace(rules, commit=fix.parent)
    with new_job(_request(checkout, fix, ""), Local(checkout, quiet=True), checkout, lambda _: rules) as job:
        try:
            store = store_of(job)
            workspace = Workspace(job, store.pin(fix.parent))
            checking = Checking(workspace)
            evidence = checking.gather(fix.parent, store.pin(fix.commit))
        except BobError as error:
            return Replay(fix, Verdict.UNVERIFIED, str(error), time.monotonic() - began)
        verdict = judge(evidence)
        cause = "" if verdict is Verdict.PROVEN else _cause(evidence, job.notes)
        judged = Replay(fix, verdict, cause, time.monotonic() - began)
        if solver is None or verdict not in SHOWN_BY_TESTS:
            return judged
        return replace(judged, trial=_try(job, checking, fix, solver))


def _cause(evidence: Evidence, notes: list[str]) -> str:
    sentences = [lead(evidence).replace("**", "")]
    for finding in evidence.of(Kind.BROKEN, Kind.NEW_FAILING)[:1]:
        sentences.append(f"It said: {code(error_line(redact(finding.after.message)), 200)}.")
    return " ".join([*sentences, *notes])


def _try(judging: Job, checking: Checking, fix: PastFix, solver: Solver) -> Trial:
    """The model works in a clone that ends at the parent, so that no tool can show it the fix."""
    began = time.monotonic()
    settings = judging.settings
    limits = settings.limits.model_copy(update={"cost": min(settings.limits.cost, solver.dollars)})
    rules = replace(judging.rules, settings=settings.model_copy(update={"limits": limits}))
    clone = _clone_of(judging, fix.parent)
    with new_job(_request(clone, fix, solver.model), Local(clone, quiet=True), clone, lambda _: rules) as job:
        work = Attempt(job, Destination(fix.parent, fix.parent, "rehearsal", "HEAD")).run()
        seconds = time.monotonic() - began
        store = store_of(judging)
        for change in work.frozen.changes:
            if not change.deleted:
                store.git("hash-object", "-w", "--stdin", stdin=store_of(job).blob(change.blob))
        usage = job.budget.usage

    failing = checking.failing_under(store.with_changes(fix.parent, work.frozen.changes), fix.commit)
    cause = ""
    if failing:
        cause = f"{work.halted} These of the real tests fail: {some(map(code, failing), 3)}.".strip()
    cost = usage.cost
    if usage.guessed_cost:
        cost = (cost or 0) + usage.guessed_cost
    return Trial(not failing, cause, cost, bool(usage.guessed_cost), seconds)


def _clone_of(job: Job, commit: str) -> Path:
    folder = Path(tempfile.mkdtemp(dir=job.scratch, prefix="clone-"))
    store = Store(folder / ".git", lambda: Remote(store_of(job).path.as_uri()))
    store.create(folder)
    store.check_out(commit)
    return folder


def _request(checkout: Path, fix: PastFix, model: str) -> Request:
    task = f"Make the change that this commit message describes.\n\n{untrusted(fix.message)}"
    issue = Issue(0, one_line(fix.subject, 80), "", "user")
    post = Post("comment", 0, "user", "maintainer", task)
    return Request("local", checkout.name, "HEAD", issue, post, Command("try", model, task))
