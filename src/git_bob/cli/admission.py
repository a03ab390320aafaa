"""Who may give commands, and which work the settings ask for without one."""

from git_bob.core.environ import agent_name
from git_bob.core.errors import BobError, ForgeError
from git_bob.core.log import log
from git_bob.forges.events import ACTIONS_BOT, access_groups
from git_bob.publish.sanitise import safe
from git_bob.triggers.job import Job
from git_bob.triggers.outcome import OutcomeKind
from git_bob.triggers.repair import why_no_repair


def admit(job: Job, silent: bool) -> bool:
    """Check that the author may give commands, and refuse the request if not."""
    # It has no author: the maintainers have asked for it in the settings.
    if job.request.is_repair:
        return True
    try:
        if _may_command(job):
            return True
    except ForgeError as error:
        _refuse(job, "failed", f"Refused, because your permission could not be looked up. {error}", silent)
        return False
    who = "people with write access to this repository" if "members" in access_groups() else "workflows"
    _refuse(job, "refused", f"Sorry, I only take commands from {who}.", silent)
    return False


def wants_a_proof(job: Job) -> bool:
    """Say whether the settings ask for a verdict on every push. Broken ones ask for nothing."""
    try:
        return job.settings.prove.automatic
    except BobError as error:
        log.warning("%s", error)
        return False


def why_not_invited(job: Job) -> str:
    """Say why the settings do not want work that nobody wrote a command for. For all else, give nothing."""
    request = job.request
    if request.is_repair:
        return why_no_repair(job)
    if request.assignee and request.assignee.lower() != agent_name().lower():
        return "" if job.forge.reader.is_me(request.assignee) else "somebody else was assigned"
    if request.automatic and request.command.trigger == "review":
        return "" if job.settings.review.automatic else "`review.automatic` is off"
    if not request.reviewer:
        return ""
    # A team may be written as `@org/team`, and arrives as `team`.
    wanted = (job.settings.review.reviewer or "").lstrip("@").rpartition("/")[2]
    return "" if wanted.lower() == request.reviewer.lower() else "the review was not requested from `review.reviewer`"


def _may_command(job: Job) -> bool:
    """Ask the forge for the author's permission. The payload's `author_association` is not to be trusted for that."""
    groups = access_groups()
    unknown = groups - {"members", "bot"}
    if unknown:
        raise BobError(f"`GIT_BOB_ACCESS_GROUPS` takes `members` and `bot`, not `{min(unknown)}`.")
    if job.author == ACTIONS_BOT:
        return "bot" in groups
    return "members" in groups and job.forge.reader.permission(job.author) in ("admin", "write")


def _refuse(job: Job, kind: OutcomeKind, reason: str, silent: bool) -> None:
    """Post each kind of refusal once in a thread, so that nobody can make the bot flood it."""
    log.warning("To %s: %s", job.author, reason)
    job.outcome.kind = kind
    job.outcome.report = safe(reason)
    if silent:
        return
    facts = {"unchecked": True} if kind == "failed" else {}
    if not any(marker.state == "refused" and marker.facts == facts for marker in job.discussion.own_markers()):
        job.conclude(kind, job.outcome.report, "refused", **facts)
