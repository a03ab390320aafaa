"""The verdict as a check on a commit, which branch protection can require."""

from git_bob.checks.verdict import Verdict
from git_bob.core.errors import ForgeError
from git_bob.core.forge import CommitStatus
from git_bob.core.log import log
from git_bob.publish.posts import Poster

_DESCRIPTIONS = {
    Verdict.FAILS: "fails: the checks fail",
    Verdict.UNVERIFIED: "unverified: the checks could not say",
    Verdict.PROVEN: "proven: a test failed before, and passes now",
    Verdict.TESTED: "tested: new tests pass",
    Verdict.PASSES: "passes: the checks pass",
}


def set_verdict(poster: Poster, commit: str, verdict: Verdict) -> None:
    """Put a verdict on the commit that was tested."""
    if verdict.blocks_a_merge:
        _set(poster, CommitStatus(commit, "failure", _DESCRIPTIONS[verdict], poster.log_url))
    else:
        _set(poster, CommitStatus(commit, "success", _DESCRIPTIONS[verdict], poster.log_url))


def set_pending(poster: Poster, commit: str) -> bool:
    """Show that a verdict is on its way, and say whether the token may do so."""
    return _set(poster, CommitStatus(commit, "pending", "The checks are running", poster.log_url))


def _set(poster: Poster, status: CommitStatus) -> bool:
    try:
        poster.forge.set_commit_status(status)
    except ForgeError as error:
        log.warning("The verdict is no check on the commit. %s", error)
        return False
    return True
