"""The line that a report leads with: the verdict, and the tests that earn it."""

import re
from collections.abc import Iterable
from itertools import accumulate

from git_bob.checks.evidence import OTHER_BUILD, STILL_RED, Check, Evidence, Finding
from git_bob.checks.results import COMMAND, NO_TESTS
from git_bob.checks.rules import Kind
from git_bob.checks.stoppages import apart_from_stoppages, stoppages
from git_bob.checks.verdict import Verdict, gaps, hopeless, judge, new_tests
from git_bob.core.markdown import code
from git_bob.core.redact import redact
from git_bob.core.text import count, error_line, one_line, some
from git_bob.publish import damage
from git_bob.publish.sanitise import safe_line

MAX_NAMES = 3
USUAL_NAME_LENGTH = 80

_PHRASES = {
    Verdict.FAILS: "Checks fail",
    Verdict.UNVERIFIED: "Not verified",
    Verdict.PROVEN: "Failed before, passes now",
    Verdict.TESTED: "New tests pass",
    Verdict.PASSES: "Checks pass",
}
# It also finds the leads of earlier releases. A model's words are always quoted, and so never begin a line.
LEAD = re.compile(rf"(?m)^(?:[✅❌] )?\*\*({'|'.join(_PHRASES.values())})[^\r\n]*")


def verdict_in(text: str) -> Verdict | None:
    """The verdict that an earlier report led with."""
    found = LEAD.search(text)
    return next((verdict for verdict, phrase in _PHRASES.items() if found and found[1] == phrase), None)


def lead(evidence: Evidence) -> str:
    """One line of Markdown."""
    verdict = judge(evidence)
    phrase = _PHRASES[verdict]
    if verdict is Verdict.FAILS:
        sentences = [f"❌ **{phrase}.**", *_failures(evidence)]
    elif verdict is Verdict.UNVERIFIED:
        sentences = [f"**{phrase}.**", *_why_not(evidence)]
    elif verdict is Verdict.PROVEN:
        sentences = [f"✅ **{phrase}:** {_proof(evidence.of(Kind.PROVES))}."]
    elif verdict is Verdict.TESTED:
        sentences = [f"✅ **{phrase}:** {names(new_tests(evidence))}.", _why_no_proof(evidence)]
    else:
        sentences = [f"**{phrase}.**", _what_shows(evidence)]
    sentences += _silenced(evidence)
    sentences += [damage.losses_sentence(evidence.documents), damage.stale_sentence(evidence.stale_notebooks)]
    if verdict in (Verdict.PROVEN, Verdict.TESTED):
        sentences += [trouble(check) for check in gaps(evidence)[:1]]
    if evidence.of(Kind.FLAKY):
        sentences.append(f"Flaky, and so not counted: {names(evidence.of(Kind.FLAKY))}.")
    return " ".join(filter(None, sentences))


def names(findings: Iterable[Finding], limit: int = MAX_NAMES) -> str:
    """The first few tests, or fewer if their names are long, and how many more there are."""
    listed = list(dict.fromkeys(shown(finding.name) for finding in findings))
    lengths = accumulate(len(name) for name in listed[:limit])
    fitting = sum(1 for length in lengths if length <= limit * USUAL_NAME_LENGTH)
    return some(listed, max(fitting, 1))


def shown(text: str) -> str:
    """A test's name or a command, as code. A secret is taken out before a cut could hide it from the search."""
    return code(redact(text))


def trouble(check: Check) -> str:
    """Why a check did not get to the end of its tests, if it did not."""
    command = shown(check.command)
    after = check.after
    if after.obstacle:
        return f"{command} could not run: {safe_line(after.obstacle)}."
    if check.partial:
        planned = f" of {len(after.tests):,}" if len(after.tests) > len(check.tests) else ""
        ran = f"{count(len(check.tests), 'test')}{planned} ran, with those nearest the change."
        return f"{command} did not finish: {safe_line(after.problem)}. {ran}"
    if after.problem:
        return f"{command} did not finish: {safe_line(after.problem)}."
    if check.stopped_early:
        return f"{command} stopped at a failed test, so its later steps may not have run."
    if after.own.failed and not (check.tests or check.notebook) and check.before and not check.before.own.passed:
        failed = f"{command} fails, and failed before the change too. It reports no single tests."
        said = one_line(error_line(redact(after.output)), 200)
        return f"{failed} It said: {code(said, 200)}." if said else failed
    return ""


def _proof(findings: list[Finding]) -> str:
    tests = [finding for finding in findings if finding.case != COMMAND]
    if tests:
        return names(tests)
    return f"{names(findings)} (a command that reports no single tests, judged by its exit code)"


def _failures(evidence: Evidence) -> list[str]:
    sentences = []
    broken = apart_from_stoppages(evidence, Kind.BROKEN)
    failing = apart_from_stoppages(evidence, Kind.NEW_FAILING)
    if broken:
        sentences.append(f"The change breaks {names(broken)}.")
    if failing:
        sentences.append(f"New or changed, and failing: {names(failing)}.")
    sentences += _stopped(evidence)
    if not sentences:
        for check in hopeless(evidence)[:1]:
            command = shown(check.command)
            failing = [finding for finding in evidence.of(Kind.ALREADY_FAILING) if finding.case != COMMAND]
            still = f": {names(failing)}" if failing else ""
            sentences.append(f"No test of {command} passes{still}." if check.tests else f"{command} fails.")
    sentences.append(damage.broken_sentence(evidence.documents))
    return sentences + [trouble(check) for check in evidence.checks if check.after.problem][:1]


def _stopped(evidence: Evidence) -> list[str]:
    found = stoppages(evidence)
    if not found:
        return []
    failure = f"{shown(found[0].name)} now fails {found[0].place}"
    if len(found) > 1:
        failure = f"{some((shown(stoppage.name) for stoppage in found), MAX_NAMES)} now fail"
    unreached = {finding.case for stoppage in found for finding in stoppage.unreached}
    return [f"{failure}, so {count(len(unreached), 'test')} that passed on the base did not run."]


def _why_not(evidence: Evidence) -> list[str]:
    if evidence.reason:
        return [safe_line(evidence.reason, 600)]
    if evidence.of(Kind.NOT_RUN) and not gaps(evidence):
        return _why_not_run(evidence.of(Kind.NOT_RUN))
    checks = gaps(evidence) or list(evidence.checks)
    if not checks:
        return ["No check ran."]
    check = checks[0]
    if check.after.timed_out:
        advice = "Raise `limits.minutes`, or name a quicker command as `checks`, in `.git-bob.yml`."
    elif check.after.obstacle == NO_TESTS:
        advice = "Name a command as `checks` in `.git-bob.yml`."
    else:
        advice = "See that `setup` and `checks` in `.git-bob.yml` suit this project."
    return [trouble(check) or f"Every test of {shown(check.command)} was skipped or did not load.", advice]


def _why_not_run(findings: list[Finding]) -> list[str]:
    sentences = [f"The change's own tests were skipped or did not load: {names(findings)}."]
    said = one_line(error_line(redact(findings[0].after.message)), 200)
    if said:
        sentences.append(f"The reason given: {code(said, 200)}.")
    if re.search(r"(?i)\bpython\W{0,4}3\.\d", said) and not findings[0].after.failed:
        return [*sentences, "To test on another Python, name it in `.python-version`."]
    return [*sentences, "Give the tests what they need with `setup` in `.git-bob.yml`."]


def _why_no_proof(evidence: Evidence) -> str:
    needing = evidence.of(Kind.NEEDS_NEW_NAME)
    lacking = dict.fromkeys(shown(finding.note) for finding in needing if finding.note)
    if lacking:
        return f"The base lacks {some(lacking, MAX_NAMES)}, so this shows something new, and proves no fix."
    if needing:
        return "They do not compile on the base, so this shows something new, and proves no fix."
    return "They did not run on the base, so they prove no fix." if evidence.of(Kind.NEW_PASSING) else ""


def _what_shows(evidence: Evidence) -> str:
    if evidence.of(Kind.DROPPED):
        return ""
    inspecting = evidence.of(Kind.INSPECTS_TEXT)
    passing = evidence.of(Kind.PASSES_ANYWAY)
    if inspecting:
        verb = "inspects" if len(inspecting) == 1 else "inspect"
        return f"{names(inspecting)} only {verb} the changed text, which proves nothing."
    rebuilt = [finding for finding in passing if finding.note == OTHER_BUILD]
    if rebuilt:
        return (
            f"The change to what is built or run is enough to make {names(rebuilt)} pass. "
            "That proves nothing, since an exit code does not say which tests ran."
        )
    if passing:
        verb = "passes" if len(passing) == 1 else "pass"
        return f"{names(passing)} {verb} on the old source too, which proves nothing."
    if any(check.notebook and check.after.own.passed for check in evidence.checks):
        return "Each new or changed notebook runs from top to bottom."
    for check in evidence.checks:
        if check.verify and check.before and check.before.own.passed:
            return f"{shown(check.command)} passes without the change too, which proves nothing."
    return "No test shows the change itself at work."


def _silenced(evidence: Evidence) -> list[str]:
    dropped = apart_from_stoppages(evidence, Kind.DROPPED)
    rewritten = evidence.of(Kind.PROVES, Kind.PASSES_ANYWAY)
    warnings = {
        "The change silences {}: passing before, and now failing in the old form.": [
            finding for finding in dropped if finding.after.failed
        ],
        "The change silences {}: passing before, and now not run even in the old form.": [
            finding for finding in dropped if not finding.after.failed
        ],
        "Changed expectation: {}, now failing in the old form.": evidence.of(Kind.CHANGED_EXPECTATION),
        "The change rewrites {}: failing before, and still failing in the old form.": [
            finding for finding in rewritten if finding.note == STILL_RED
        ],
    }
    return [f"⚠️ {sentence.format(names(findings))}" for sentence, findings in warnings.items() if findings]
