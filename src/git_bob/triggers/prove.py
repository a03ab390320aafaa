"""`git-bob prove`."""

from git_bob.checks.evidence import Evidence
from git_bob.checks.verdict import judge
from git_bob.core.environ import agent_name
from git_bob.core.errors import ForgeError
from git_bob.core.job import Job
from git_bob.core.log import log
from git_bob.core.marker import State
from git_bob.core.text import paragraphs
from git_bob.publish import posts, proof
from git_bob.publish.lead import lead
from git_bob.triggers.context import subject_of
from git_bob.workspace.checking import Checking
from git_bob.workspace.notebooks import Notebooks
from git_bob.workspace.prepare import prepare
from git_bob.workspace.workspace import Workspace

# Marks the one comment that every push rewrites.
_ON_PUSH = {"proof": "automatic"}


def prove(job: Job) -> None:
    """Run the pull request's tests with and without its change, and give the verdict. No model is asked."""
    request = job.request
    if request.issue.number and not job.pull:
        how = f"Write `{agent_name()} prove` under a pull request, or `{agent_name()} solve` here to get one."
        posts.conclude(job, "answered", f"An issue has no change to prove. {how}")
        return
    if request.automatic:
        job.status = next((post for post, marker in job.own_posts() if marker.facts == _ON_PUSH), None)
    else:
        _say(job, "Working on it.", "working")

    workspace, base = subject_of(job)
    evidence = _evidence(workspace, base)
    compared = f"This is for {workspace.commit[:12]}, compared with {base[:12]}."
    if request.automatic and job.pull and job.pull.fork:
        compared += f" On a fork's code it is advice, until a maintainer writes `{agent_name()} prove`."
    text = paragraphs(lead(evidence), proof.section(evidence), posts.notes(job), compared)
    job.outcome.kind, job.outcome.report, job.outcome.verdict = "checked", text, judge(evidence)
    job.outcome.data = proof.as_json(evidence) | {"base": base, "commit": workspace.commit}

    job.budget.interrupts.hold()
    if not request.automatic:
        _say(job, text, "done")
    elif job.forge.pull_request(request.issue.number).head_commit == workspace.commit:
        # Never "done": a job that is run again must come to its verdict again.
        _say(job, text, "note")
    else:
        log.info("The pull request has a newer commit, whose own job writes the comment.")


def _evidence(workspace: Workspace, base: str) -> Evidence:
    store = workspace.store
    if store.tree_of(base) == store.tree_of(workspace.commit):
        return Evidence(reason="No file differs from the base, so there is nothing to prove.")
    prepare(workspace)
    workspace.helper(Notebooks).freeze(base)
    return Checking(workspace).gather(base, workspace.commit)


def _say(job: Job, text: str, state: State) -> None:
    """Write the comment. The token of a fork's event cannot, and the job's summary has the text then."""
    try:
        posts.set_status(job, text, state, **(_ON_PUSH if job.request.automatic else {}))
    except ForgeError as error:
        if error.status not in (403, 404):
            raise
        log.info("The token may not comment, so the verdict stands in the job's summary alone.")
