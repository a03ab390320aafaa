"""The evidence as the model hears of it."""

from git_bob.checks.evidence import Evidence, Finding
from git_bob.checks.results import COMMAND
from git_bob.checks.rules import Kind
from git_bob.checks.stoppages import apart_from_stoppages, stoppages
from git_bob.checks.verdict import hopeless
from git_bob.core.text import clip, count, paragraphs, some
from git_bob.linting.linters import Tidied

MAX_NAMES = 20
MAX_MESSAGES = 3

_ABOUT_LOSSES = (
    "The report will name this. Libraries drop what they do not know when they save a file or set a paragraph's text. "
    "If it was not asked for, restore the file, as with `git show HEAD:path > path`, and use edit_file or change only "
    "the XML in question. It is right that a formula whose inputs changed has no stored result."
)


def failures(evidence: Evidence) -> str:
    """What makes the checks fail, with the first few messages."""
    parts = [
        _listed("Your change breaks what passed without it", apart_from_stoppages(evidence, Kind.BROKEN)),
        _listed("These are new or changed, and fail", apart_from_stoppages(evidence, Kind.NEW_FAILING)),
    ]
    for stoppage in stoppages(evidence)[:MAX_NAMES]:
        tests = count(len(stoppage.unreached), "test")
        parts.append(f"Your change makes `{stoppage.name}` fail {stoppage.place}, so {tests} did not run.")
    for document in evidence.broken_documents:
        parts.append(f"{document.path} is damaged, and will not open without a repair: {some(document.faults, 5)}.")
    parts += [f"{notebook.path} did not run. {notebook.history}" for notebook in evidence.stale_notebooks]
    parts += [f"`{check.command}`: {check.after.problem}." for check in evidence.checks if check.after.problem]
    if not evidence.of(Kind.BROKEN, Kind.NEW_FAILING):
        for check in hopeless(evidence):
            parts.append(f"Nothing passes in `{check.command}`.\n{clip(check.after.output, 4000)}")
    return paragraphs(*parts, *_messages(evidence.of(Kind.BROKEN, Kind.NEW_FAILING), 4000))


def advice(evidence: Evidence) -> str:
    """What is worth a second look, though it makes no draft."""
    old = evidence.of(Kind.ALREADY_FAILING)
    dropped = apart_from_stoppages(evidence, Kind.DROPPED)
    parts = [
        _listed("These were failing already without your change, and still fail", old),
        *_messages(old, 1500),
        _listed(
            "These passed before. You removed, skipped or loosened them, and their old form does not pass", dropped
        ),
        *_messages(dropped, 1500),
        _losses(evidence),
    ]
    if evidence.hunks.untested:
        places = some(evidence.hunks.untested, MAX_NAMES)
        parts.append(f"No test that proves your change needs these parts of it: {places}.")
    return paragraphs(*parts)


def complaints(tidied: Tidied) -> str:
    """What the project's linters say of the change."""
    if not tidied.complaints:
        return ""
    return "\n".join(["The project's linters object to lines that you changed:", *tidied.complaints])


def _losses(evidence: Evidence) -> str:
    lines = []
    for document in evidence.documents:
        losses = []
        for loss in document.losses:
            losses.append(f"{loss.share} ({some(map(repr, loss.examples))})" if loss.examples else loss.share)
        if losses:
            lines.append(f"Your change removes from {document.path}: {'; '.join(losses)}.")
    return "\n".join([*lines[:MAX_NAMES], _ABOUT_LOSSES]) if lines else ""


def _listed(what: str, findings: list[Finding]) -> str:
    return f"{what}: {some((finding.name for finding in findings), MAX_NAMES)}." if findings else ""


def _messages(findings: list[Finding], limit: int) -> list[str]:
    """One message for each cause: a file that does not load takes many tests with it."""
    causes = {}
    for finding in findings:
        if finding.after.message:
            name = finding.command if finding.after.case == COMMAND else str(finding.after.case)
            causes[name] = clip(finding.after.message.strip(), limit)
    return [f"{name}:\n{message}" for name, message in list(causes.items())[:MAX_MESSAGES]]
