"""Who may give commands."""

from git_bob.core.errors import BobError, ForgeError
from git_bob.core.job import Job
from git_bob.core.log import log
from git_bob.intake.events import ACTIONS_BOT, access_groups
from git_bob.publish import posts
from git_bob.publish.sanitise import safe


def _may_command(job: Job) -> bool:
    """Whether the author has write permission. The payload's `author_association` is not to be trusted for that."""
    groups = access_groups()
    if unknown := groups - {"members", "bot"}:
        raise BobError(f"`GIT_BOB_ACCESS_GROUPS` takes `members` and `bot`, not `{min(unknown)}`.")
    if job.author == ACTIONS_BOT:
        return "bot" in groups
    return "members" in groups and job.forge.permission(job.author) in ("admin", "write")


def admit(job: Job, silent: bool) -> bool:
    """Check access. Each kind of refusal is posted once in a thread, so that nobody can make the bot flood it."""
    try:
        if _may_command(job):
            return True
        who = "people with write access to this repository" if "members" in access_groups() else "workflows"
        reason, job.outcome.kind = f"Sorry, I only take commands from {who}.", "refused"
    except ForgeError as error:
        reason, job.outcome.kind = f"Refused, because your permission could not be looked up. {error}", "failed"
    log.warning("To %s: %s", job.author, reason)
    job.outcome.report = safe(reason)
    facts = {"unchecked": True} if job.outcome.kind == "failed" else {}
    if not silent and not any((marker.state, marker.facts) == ("refused", facts) for _, marker in job.own_posts()):
        posts.conclude(job, job.outcome.kind, job.outcome.report, "refused", **facts)
    return False
