"""`git-bob continue`."""

from git_bob.core.environ import agent_name
from git_bob.core.job import Job
from git_bob.publish import posts
from git_bob.triggers.destination import for_solving, left_at, on_branch
from git_bob.triggers.solve import solve_at
from git_bob.triggers.try_out import trial_point, try_at
from git_bob.workspace.job_store import store_of


def resume(job: Job) -> None:
    """Go on with work that stopped at a limit, a failure or a question."""
    earlier = [marker for _, marker in job.own_posts() if marker.request != job.request.id]
    latest = next((marker for marker in reversed(earlier) if "trigger" in marker.facts), None)
    interrupted = any(marker.state in ("working", "failed") for marker in earlier)
    if not (latest or interrupted or (job.pull and job.marker_of(job.pull))):
        posts.conclude(
            job, "unchanged", f"There is no earlier work here to continue. Start with `{agent_name()} solve`."
        )
        return

    posts.set_status(job, "Going on with it.")
    facts = latest.facts if latest else {}
    branch = facts.get("branch", "")
    if facts.get("trigger") == "try":
        exists = bool(branch) and branch in store_of(job).branches(branch)
        try_at(job, on_branch(job, trial_point(job), branch, None) if exists else trial_point(job))
    else:
        paused = latest is not None and latest.state == "paused"
        solve_at(job, left_at(job, branch, without_pull=paused) or for_solving(job))
