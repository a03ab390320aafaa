"""The evidence of a change as Markdown and as JSON. Only the program's own observations go in."""

import html
import re
from typing import Any

from git_bob.checks.evidence import IN_ORDER, Check, Evidence, Finding
from git_bob.checks.results import COMMAND, NO_TESTS, Result, Run, Status
from git_bob.checks.rules import Kind
from git_bob.checks.stoppages import apart_from_stoppages, stoppages
from git_bob.checks.verdict import Verdict, gaps, hopeless, judge, new_tests
from git_bob.core.markdown import code, fenced, folded, quoted
from git_bob.core.redact import redact
from git_bob.core.text import clip, count, duration, error_line, one_line, paragraphs, printable, some
from git_bob.publish import damage
from git_bob.publish.lead import lead, names, shown, trouble
from git_bob.publish.sanitise import JOINER

MAX_NAMES = 5
MAX_FOLDED_NAMES = 30
MAX_LOGS = 3

_LABELS = {
    Kind.BROKEN: "Broken by the change",
    Kind.NEW_FAILING: "New or changed, and failing",
    Kind.DROPPED: "Silenced",
    Kind.CHANGED_EXPECTATION: "Changed expectation",
    Kind.SUCCESSOR: "Passing, in the place of a test that expected something else",
    Kind.PROVES: "Failing on the base, passing on the result",
    Kind.NEEDS_NEW_NAME: "Passing, and in need of a name that the change adds",
    Kind.NEW_PASSING: "New and passing, not run on the base",
    Kind.INSPECTS_TEXT: "Only inspecting the changed text",
    Kind.PASSES_ANYWAY: "New or changed, and passing on the old source too",
    Kind.NOT_COMPARED: "Passing, not run on the base",
    Kind.NOT_RUN: "New or changed, and not run",
    Kind.FLAKY: "Flaky",
    Kind.ALREADY_FAILING: "Already failing",
    Kind.REMOVED: "No longer run",
}


def section(evidence: Evidence, earlier: str = "") -> str:
    """What the lead leaves out. The log of a proof that the `earlier` report names is not shown again."""
    said = lead(evidence)
    lines = [*damage.document_lines(evidence.documents), *damage.notebook_lines(evidence.stale_notebooks)]
    lines += [*_stoppages(evidence), *_findings(evidence, said), *_hunks(evidence)]
    lines += [text for text in map(trouble, evidence.checks) if text and text not in said]
    lines += _rest(evidence)
    bullets = "\n".join(f"- {line}" for line in lines)
    details = folded("The checks", paragraphs(_table(evidence), _long_lists(evidence))) if evidence.checks else ""
    body = paragraphs(bullets, _warning(evidence), *_logs(evidence, earlier), details)
    return paragraphs("### Evidence", body or "Nothing was run.")


def _stoppages(evidence: Evidence) -> list[str]:
    lines = []
    for stoppage in stoppages(evidence)[:MAX_LOGS]:
        said = error_line(printable(redact(stoppage.cause.message)))
        if said:
            lines.append(f"{shown(stoppage.name)} said: {code(said, 200)}")
    not_reached = _not_reached(evidence)
    if not_reached:
        lines.append(f"Passing on the base, and not run now: {names(not_reached, MAX_NAMES)}")
    return lines


def _not_reached(evidence: Evidence) -> list[Finding]:
    return [finding for stoppage in stoppages(evidence) for finding in stoppage.unreached]


def _findings(evidence: Evidence, said: str) -> list[str]:
    lines = []
    for kind, label in _LABELS.items():
        findings = apart_from_stoppages(evidence, kind)
        if any(shown(finding.name) not in said for finding in findings):
            lines.append(f"{label}: {names(findings, MAX_NAMES)}")
    leaking = [finding for finding in evidence.of(Kind.BROKEN, Kind.NEW_FAILING) if finding.note == IN_ORDER]
    if leaking:
        lines.append(f"Passing alone and failing in the suite's order, so state may leak: {names(leaking, MAX_NAMES)}")
    return lines


def _hunks(evidence: Evidence) -> list[str]:
    hunks = evidence.hunks
    lines = []
    if hunks.untested:
        lines.append(f"Not needed by any test that proves the change: {some(map(shown, hunks.untested), 10)}")
    if hunks.untried:
        lines.append(f"There was no time to see whether a test needs {count(hunks.untried, 'more hunk')}.")
    return lines


def _rest(evidence: Evidence) -> list[str]:
    """A count of the tests that no finding names."""
    named = {finding.case for finding in evidence.of(*Kind)}
    rest = {test.case: test for check in evidence.checks for test in check.tests if test.case not in named}.values()
    passed = sum(test.passed for test in rest)
    skipped = sum(test.status is Status.SKIPPED for test in rest)
    lines = []
    if passed or skipped:
        tally = f"{passed:,} passed, {skipped:,} skipped" if skipped else f"{passed:,} passed"
        lines.append(f"{'Other tests' if named else 'Tests'}: {tally}")
    for check in evidence.checks:
        if check.after.own.passed and not (check.after.results or check.findings or check.notebook):
            lines.append(f"{shown(check.command)} exits with 0. It reports no single tests.")
    return lines


def _long_lists(evidence: Evidence) -> str:
    listed = {label: apart_from_stoppages(evidence, kind) for kind, label in _LABELS.items()}
    long = {label: findings for label, findings in listed.items() if len(findings) > MAX_NAMES}
    return "\n".join(f"- {label}: {names(findings, MAX_FOLDED_NAMES)}" for label, findings in list(long.items())[:3])


def _table(evidence: Evidence) -> str:
    lines = ["| Command | Before | After | Time |", "|---|---|---|--:|"]
    for check in evidence.checks:
        command = shown(check.command).replace("|", "\\|")
        if check.verify:
            command += " ¹"
        lines.append(f"| {command} | {_before(check)} | {_cell(check.after)} | {duration(check.after.seconds)} |")
    chosen = "¹ Chosen by the model." if any(check.verify for check in evidence.checks) else ""
    return paragraphs("\n".join(lines), f"Before is the base as it is, without the new tests. {chosen}".strip())


def _before(check: Check) -> str:
    if check.before is None:
        return "not run"
    return "no tests yet" if check.before.obstacle == NO_TESTS else _cell(check.before)


def _cell(run: Run) -> str:
    if run.obstacle:
        return "could not run"
    if run.timed_out:
        return "❌ timed out"
    failed = sum(result.failed for result in run.results.values())
    if failed:
        return f"❌ failed ({failed:,} of {max(failed, len(run.tests)):,})"
    if run.own.failed:
        return f"❌ failed (exit {run.code})" if run.code else "❌ failed (no results)"
    if run.results and not run.having(Status.PASSED):
        return "skipped"
    return f"✅ passed ({len(run.having(Status.PASSED)):,})" if run.results else "✅ passed"


def _logs(evidence: Evidence, earlier: str) -> list[str]:
    """How things fail now, once for each cause, and how the first proof failed before."""
    now = {}
    for finding in evidence.of(Kind.BROKEN, Kind.NEW_FAILING):
        now[_cause(finding, finding.after)] = finding.after.message
    if not now:
        unclear = hopeless(evidence) + gaps(evidence)
        if judge(evidence) is Verdict.UNVERIFIED:
            unclear += [check for check in evidence.checks if not any(test.passed for test in check.tests)]
        now = {check.command: check.after.output for check in unclear if not check.after.obstacle}
    logs = [_log("Output now", name, text, 4000) for name, text in list(now.items())[:MAX_LOGS]]
    for finding in apart_from_stoppages(evidence, Kind.DROPPED)[:1]:
        if finding.after.failed:
            logs.append(_log("How its old form fails", _cause(finding, finding.after), finding.after.message, 2500))
    proofs = evidence.of(Kind.PROVES)
    if earlier:
        proofs = [finding for finding in proofs[:MAX_FOLDED_NAMES] if shown(finding.name) not in earlier]
    for finding in proofs[:1]:
        logs.append(_log("How it failed before", _cause(finding, finding.before), finding.before.message, 2500))
    return logs


def _cause(finding: Finding, result: Result) -> str:
    return finding.command if result.case == COMMAND else str(result.case)


def _log(title: str, name: str, text: str, limit: int) -> str:
    # Escaped last: a joiner would break an entity such as `&#x27;`.
    label = html.escape(re.sub("[@#]", rf"\g<0>{JOINER}", one_line(redact(printable(name)), 100)), quote=False)
    body = clip(redact(printable(text)), limit).strip() or "(no output)"
    return folded(f"{title}: <code>{label}</code>", fenced(body, "text"))


def _warning(evidence: Evidence) -> str:
    cautions = evidence.cautions
    kinds = {
        "Existing tests were deleted": cautions.deleted,
        "Tests are now skipped in": cautions.skipped,
        "Existing tests were changed": cautions.changed,
        "How tests run was changed": cautions.settings,
        "Dependencies were touched": cautions.dependencies,
    }
    lines = [f"- {what}: {some(map(shown, paths), MAX_NAMES)}" for what, paths in kinds.items() if paths]
    return quoted("\n".join(["[!WARNING]", *lines])) if lines else ""


def as_json(evidence: Evidence) -> dict[str, Any]:
    """The same facts for a program."""

    def listed(*kinds: Kind) -> list[str]:
        return [finding.name for finding in apart_from_stoppages(evidence, *kinds)]

    return {
        "verdict": judge(evidence).value,
        "lead": lead(evidence),
        "proving": listed(Kind.PROVES),
        "new": [finding.name for finding in new_tests(evidence)],
        "failing": _failing(evidence),
        "not_reached": [finding.name for finding in _not_reached(evidence)],
        "already_failing": listed(Kind.ALREADY_FAILING),
        "flaky": listed(Kind.FLAKY),
        "silenced": listed(Kind.DROPPED),
        "changed_expectations": listed(Kind.CHANGED_EXPECTATION),
        "proving_nothing": listed(Kind.PASSES_ANYWAY, Kind.INSPECTS_TEXT),
        "untested_hunks": list(evidence.hunks.untested),
        "checks": [_check_as_json(check) for check in evidence.checks],
        "documents": damage.as_json(evidence.documents),
        "stale_notebooks": [notebook.path for notebook in evidence.stale_notebooks],
    }


def _failing(evidence: Evidence) -> list[str]:
    """The tests that fail, themselves or with their file. A command that fails before its tests stands in for them."""
    failing = [finding.name for finding in apart_from_stoppages(evidence, Kind.BROKEN, Kind.NEW_FAILING)]
    for stoppage in stoppages(evidence):
        if stoppage.cause.case == COMMAND:
            failing.append(stoppage.name)
        else:
            failing += [finding.name for finding in stoppage.unreached]
    return failing


def _check_as_json(check: Check) -> dict[str, Any]:
    return {
        "command": check.command,
        "seconds": round(check.after.seconds, 2),
        "passed": sum(test.passed for test in check.tests),
        "failed": sum(test.failed for test in check.tests),
        "skipped": sum(test.status is Status.SKIPPED for test in check.tests),
        "problem": check.after.problem or check.after.obstacle,
    }
