"""What the triggers share: a workspace for a destination, and the model's briefing about it."""

from collections.abc import Sequence

from git_bob.agent import briefing, pull_briefing
from git_bob.agent.attachments import attachments
from git_bob.core.chat import Prompt
from git_bob.core.job import Job
from git_bob.core.text import paragraphs
from git_bob.core.threads import PullRequest
from git_bob.publish.work import Destination
from git_bob.triggers.destination import base_of, head_of, is_foreign
from git_bob.workspace.job_store import store_of
from git_bob.workspace.workspace import Workspace


def workspace_for(job: Job, destination: Destination) -> Workspace:
    """The files to work on."""
    origin = ""
    if destination.branch and destination.own:
        origin = destination.base
    elif job.pull and _was_changed_by_the_model(job, job.pull):
        origin = store_of(job).merge_base(base_of(job, job.pull.base_branch), destination.start)
    return Workspace(job, destination.start, destination.trusted, origin=origin)


def _was_changed_by_the_model(job: Job, pull: PullRequest) -> bool:
    """Whether the bot has opened a pull request, or has been asked to commit to it."""
    if job.marker_of(pull):
        return True
    return any(marker.facts.get("trigger") == "solve" for _, marker in job.own_posts())


def subject_of(job: Job) -> tuple[Workspace, str]:
    """The files of the pull request's commit that was asked about, and its merge base."""
    store, pull = store_of(job), job.pull
    if not pull:
        head = store.pin(job.request.head_commit)
        return Workspace(job, head), store.merge_base(job.rules.commit, head)
    newest = head_of(job, pull)
    head = store.pin(job.request.head_commit) if job.request.head_commit else newest
    base = store.merge_base(base_of(job, pull.base_branch), head)
    if is_foreign(pull):
        return Workspace(job, head, trusted=job.rules.commit), base
    return Workspace(job, head, origin=base if _was_changed_by_the_model(job, pull) else ""), base


def brief(job: Job, workspace: Workspace, destination: Destination, facts: Sequence[str] = ()) -> Prompt:
    """The first message: the thread, the repository, the state of the branch, and last the request."""
    parts = [briefing.thread_text(job), briefing.repository_text(workspace, facts)]
    pull = job.pull or destination.pull
    if pull:
        parted = workspace.store.merge_base(base_of(job, pull.base_branch), workspace.commit)
        parts += [pull_briefing.diff_text(workspace, parted), pull_briefing.failed_jobs_text(job, workspace.commit)]
    elif destination.branch:
        parts.append(pull_briefing.diff_text(workspace, destination.base))
    if destination.pull and destination.pull.number != job.request.issue.number:
        parts.append(pull_briefing.own_pull_text(workspace, destination.pull))
    inline, request = pull_briefing.review_threads_text(workspace, job.review_threads), briefing.request_text(job)
    attached = attachments(workspace, paragraphs(parts[0], inline, request))
    return Prompt(paragraphs(*parts, inline, attached.text, request), attached.images)
