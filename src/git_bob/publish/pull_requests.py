"""Opening a pull request for a branch, or bringing the bot's own up to date."""

import hashlib
import re
from typing import Any

from git_bob.core.errors import ForgeError
from git_bob.core.job import Job
from git_bob.core.log import log
from git_bob.core.marker import Marker, State
from git_bob.core.redact import redact
from git_bob.core.text import paragraphs, printable
from git_bob.core.threads import PullRequest
from git_bob.publish import posts, report
from git_bob.publish.lead import LEAD, lead
from git_bob.publish.work import Destination, Work

MAX_VERIFY_LENGTH = 1000

# The program's part of a description begins with one of its headings, and ends before the marker.
_PARTS = re.compile(r"(?ms)\A(.*?)(^### (?:Handover|Evidence)$.*)^<!-- git-bob:")


def _digest(text: str) -> str:
    """It shows whether a person has edited a part of the description."""
    return hashlib.sha256(text.strip().encode()).hexdigest()[:12]


def _opening(job: Job, destination: Destination, work: Work, origin: dict[str, int]) -> str:
    link = " ".join(
        f"{'Closes' if verb == 'closes' else 'Follows up on'} {job.forge.reference(number)}."
        for verb, number in origin.items()
    )
    companion = (
        "This branch holds a fork's commits. They carry `[skip ci]`, so that an outsider's code does not run with "
        "this repository's secrets: read it before you start CI."
    )
    return paragraphs(link, companion if destination.trusted else "", report.summary(work))


def _with_lead(opening: str, work: Work) -> str:
    """The verdict stands first, below the line that links the issue. Where there is one, it keeps its place."""
    if LEAD.search(opening):
        return LEAD.sub(lambda _: lead(work.evidence), opening, count=1)
    first, _, rest = opening.partition("\n\n")
    if re.fullmatch(r"(?:Closes|Follows up on) \S+", first.strip()):
        return paragraphs(first, lead(work.evidence), rest)
    return paragraphs(lead(work.evidence), opening)


def _description(job: Job, work: Work, opening: str, facts: dict[str, Any]) -> str:
    state: State = "done" if work.finished else "paused"
    observed = posts.signed(job, report.observations(job, work), state).rpartition("\n")[0]
    facts = facts | {"observed": _digest(observed), "draft": work.draft}
    if work.verify and len(work.verify) <= MAX_VERIFY_LENGTH:
        facts["verify"] = redact(work.verify)
    marker = Marker(job.request.issue.number, job.request.id, state, facts)
    return paragraphs(_with_lead(opening, work), observed, marker.line())


def open_pull_request(job: Job, destination: Destination, work: Work) -> PullRequest:
    """Open it, and ask the people concerned for a review."""
    issue = job.request.issue
    origin: dict[str, int] = {"follows" if issue.is_pull else "closes": issue.number}
    opening = _opening(job, destination, work, origin)
    body = _description(job, work, opening, {"opening": _digest(opening), **origin})
    pull = job.forge.create_pull_request(
        destination.branch, destination.into, report.title(job, work), body, work.draft
    )
    job.outcome.pull_request = pull.url
    if not work.draft:
        _request_reviews(job, pull)
    return pull


def _request_reviews(job: Job, pull: PullRequest) -> None:
    # One by one: the forge refuses the whole list if one of them may not review.
    for login in dict.fromkeys((job.author, job.request.issue.author)):
        if login and login != pull.author and not login.endswith("[bot]"):
            try:
                job.forge.request_review(pull.number, login)
            except ForgeError as error:
                log.info("%s", error)


def update_pull_request(job: Job, destination: Destination, pull: PullRequest, work: Work) -> None:
    """Make the description and the draft state true again. What a person has edited stays, but for the verdict."""
    marker, parts = job.marker_of(pull), _PARTS.match(printable(pull.body))
    facts, body = marker.facts if marker else {}, pull.body
    if parts and facts.get("observed") == _digest(parts[2]):
        opening = parts[1]
        if work.finished and facts.get("opening") == _digest(re.sub(rf"{LEAD.pattern}\n*", "", opening, count=1)):
            opening = _opening(
                job, destination, work, {verb: facts[verb] for verb in ("closes", "follows") if verb in facts}
            )
            facts = facts | {"opening": _digest(opening)}
        body = _description(job, work, opening, facts)
    else:
        body = LEAD.sub(lambda _: lead(work.evidence), body, count=1)
    # The title of unfinished work is a stopgap, and only a draft that the bot made is the bot's to end.
    title = report.title(job, work) if report.UNFINISHED in pull.title and work.finished else pull.title
    draft = work.draft or (pull.draft and not facts.get("draft"))
    job.forge.update_pull_request(pull, title, body, draft)
    if pull.draft and not draft:
        _request_reviews(job, pull)
