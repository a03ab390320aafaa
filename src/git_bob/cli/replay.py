"""Replaying one past fix from its parent: the verdict on the real fix, and a model's attempt at it."""

import re
import tempfile
import time
from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

from git_bob.briefing.tags import untrusted
from git_bob.checks.evidence import Evidence
from git_bob.checks.project import ProjectChecks
from git_bob.checks.rules import Kind
from git_bob.checks.verdict import Verdict, judge
from git_bob.cli.local import local_request
from git_bob.cli.past_fixes import PastFix
from git_bob.cli.wiring import new_job
from git_bob.core.errors import BobError
from git_bob.core.forge import Remote
from git_bob.core.log import log
from git_bob.core.markdown import code
from git_bob.core.redact import redact
from git_bob.core.text import error_line, some
from git_bob.core.threads import Command
from git_bob.forges.local import open_local
from git_bob.git.store import Store
from git_bob.publish.destination import Destination
from git_bob.publish.lead import lead
from git_bob.triggers.attempts import propose
from git_bob.triggers.equipment import workbench_for
from git_bob.triggers.job import Job
from git_bob.workbench import Revision, Workbench
from git_bob.workspace.rules import Rules

SHOWN_BY_TESTS = (Verdict.PROVEN, Verdict.TESTED)
# A younger commit has met today's packages.
MIN_AGE_FOR_OLD_PACKAGES = timedelta(days=1)


@dataclass(frozen=True)
class Contender:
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
    """The verdict on a real fix. `cause` says why it is not `proven`.

    `packages_before` is set if the verdict was reached with the packages of that time.
    """

    fix: PastFix
    verdict: Verdict
    cause: str
    seconds: float
    trial: Trial | None = None
    packages_before: datetime | None = None
    may_need_old_packages: bool = False


def replay(checkout: Path, rules: Rules, fix: PastFix, contender: Contender | None) -> Replay:
    """Judge a real fix. If its tests can judge another, let the contender try.

    That today's packages break an old commit says nothing of the next one, so a miss gets those of its own day too.
    """
    rules = replace(rules, commit=fix.parent)
    first = _replay(checkout, rules, fix, contender)
    if not first.may_need_old_packages:
        return first
    log.info("Again, with the packages of %s", fix.made.date())
    second = _replay(checkout, replace(rules, packages_before=fix.made), fix, contender)
    kept = first if second.verdict.blocks_a_merge else replace(second, packages_before=fix.made)
    return replace(kept, seconds=first.seconds + second.seconds)


def _replay(checkout: Path, rules: Rules, fix: PastFix, contender: Contender | None) -> Replay:
    began = time.monotonic()
    with _job_for(fix, checkout, rules) as job:
        try:
            bench = workbench_for(job, Revision(job.store.pin(fix.parent)))
            evidence = bench.checks.gather(fix.parent, job.store.pin(fix.commit))
        except BobError as error:
            return Replay(fix, Verdict.UNVERIFIED, str(error), time.monotonic() - began)
        verdict = judge(evidence)
        cause = "" if verdict is Verdict.PROVEN else _cause(evidence, job.notes)
        judged = Replay(fix, verdict, cause, time.monotonic() - began)
        if verdict.blocks_a_merge:
            return replace(judged, may_need_old_packages=_may_need_old_packages(fix, bench, evidence))
        if contender is None or verdict not in SHOWN_BY_TESTS:
            return judged
        return replace(judged, trial=_try(job, bench.checks, fix, contender))


def _may_need_old_packages(fix: PastFix, bench: Workbench, evidence: Evidence) -> bool:
    is_old = datetime.now(UTC) - fix.made > MIN_AGE_FOR_OLD_PACKAGES
    takes_a_date = any(re.search(r"\b(?:pip3?|uv|npm)\b", command) for command in bench.preparer.commands_run)
    return is_old and takes_a_date and not any(check.after.timed_out for check in evidence.checks)


def _cause(evidence: Evidence, notes: Iterable[str]) -> str:
    sentences = [lead(evidence).replace("**", "")]
    for finding in evidence.of(Kind.BROKEN, Kind.NEW_FAILING)[:1]:
        sentences.append(f"It said: {code(error_line(redact(finding.after.message)), 200)}.")
    return " ".join([*sentences, *notes])


def _try(judging: Job, checks: ProjectChecks, fix: PastFix, contender: Contender) -> Trial:
    """Let the model work in a clone that ends at the parent, so that no tool can show it the fix."""
    began = time.monotonic()
    limits = judging.settings.limits
    rules = judging.repository.rules.with_limits(limits.cut_to(min(limits.cost, contender.dollars)))
    with _job_for(fix, _clone_of(judging, fix.parent), rules, contender.model) as job:
        _, proposal = propose(job, Destination(fix.parent, fix.parent, "rehearsal", "HEAD"))
        seconds = time.monotonic() - began
        changes = proposal.snapshot.changes
        for change in changes:
            if not change.deleted:
                judging.store.git("hash-object", "-w", "--stdin", stdin=job.store.blob(change.blob))
        usage = job.meter.budget.usage

    failing = checks.failing_under(judging.store.with_changes(fix.parent, changes), fix.commit)
    cause = ""
    if failing:
        cause = f"{proposal.halted} These of the real tests fail: {some(map(code, failing), 3)}.".strip()
    cost = usage.cost
    if usage.guessed_cost:
        cost = (cost or 0) + usage.guessed_cost
    return Trial(not failing, cause, cost, bool(usage.guessed_cost), seconds)


def _clone_of(job: Job, commit: str) -> Path:
    folder = Path(tempfile.mkdtemp(dir=job.scratch, prefix="clone-"))
    store = Store(folder / ".git", lambda: Remote(job.store.path.as_uri()))
    store.create(folder)
    store.check_out(commit)
    return folder


def _job_for(fix: PastFix, checkout: Path, rules: Rules, model: str = "") -> AbstractContextManager[Job]:
    task = f"Make the change that this commit message describes.\n\n{untrusted(fix.message)}"
    request = local_request(checkout, fix.subject, task, Command("try", model, task))
    return new_job(request, open_local(checkout, quiet=True), checkout, lambda _: rules)
