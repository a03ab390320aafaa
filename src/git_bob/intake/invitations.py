"""Work that nobody wrote a command for: automatic proofs and reviews, and review requests."""

from git_bob.core.errors import BobError
from git_bob.core.job import Job
from git_bob.core.log import log


def wants_a_proof(job: Job) -> bool:
    """Whether the settings ask for a verdict on every push. Broken ones ask for nothing."""
    try:
        return job.settings.prove.automatic
    except BobError as error:
        log.warning("%s", error)
        return False


def why_not(job: Job) -> str:
    """Why the settings do not want such a review, or nothing if they do, or if this is an ordinary command."""
    request = job.request
    if request.automatic and request.command.trigger == "review":
        return "" if job.settings.review.automatic else "`review.automatic` is off"
    if not request.reviewer:
        return ""
    # A team may be written as `@org/team`, and arrives as `team`.
    wanted = (job.settings.review.reviewer or "").lstrip("@").rpartition("/")[2]
    return "" if wanted.lower() == request.reviewer.lower() else "the review was not requested from `review.reviewer`"
