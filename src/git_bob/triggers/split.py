"""`git-bob split`."""

from dataclasses import dataclass

from git_bob.agent.briefing import system_prompt
from git_bob.agent.conversation import Conversation
from git_bob.agent.loop import Agent, Ending, Halted
from git_bob.core.errors import BobError, ForgeError, ToolError
from git_bob.core.job import Job
from git_bob.core.log import log
from git_bob.core.markdown import quoted
from git_bob.core.marker import read_marker
from git_bob.core.text import count, one_line, paragraphs
from git_bob.core.threads import Issue
from git_bob.publish import posts
from git_bob.publish.sanitise import plain, safe
from git_bob.tools.tool import Tool
from git_bob.tools.toolbox import toolbox
from git_bob.triggers.context import brief, workspace_for
from git_bob.triggers.destination import starting_point

MAX_SUB_ISSUES = 12


@dataclass(frozen=True)
class _Planned(Ending):
    summary: str


def split(job: Job) -> None:
    """Divide the issue into sub-issues that can each be solved on their own."""
    # A status comment at this point is that of an earlier run of this event, which did not get to its end.
    made = _made_earlier(job) if job.status else []
    posts.set_status(job, "Working on it.")
    plan, summary = _plan(job, made)
    job.budget.interrupts.hold()
    parent = job.request.issue.number
    for title, body in plan.items():
        # The marker keeps a command in the text from starting a job.
        text = posts.signed(job, paragraphs(safe(body), f"Part of {job.forge.reference(parent)}."), "note")
        made.append(job.forge.create_issue(title, text))
    for issue in made:
        _link(job, issue)
    listing = "\n".join(f"- #{issue.number}" for issue in made)
    lead = f"Split into {count(len(made), 'sub-issue')}:" if made else "I made no sub-issues."
    text = paragraphs(lead, listing, quoted(safe(summary)) if summary.strip() else "", posts.notes(job))
    posts.conclude(job, "split" if made else "unchanged", text)


def _made_earlier(job: Job) -> list[Issue]:
    marked = ((issue, read_marker(issue.body)) for issue in job.forge.issues("open") if not issue.is_pull)
    ours = [issue for issue, marker in marked if marker and marker.request == job.request.id]
    return sorted((issue for issue in ours if job.forge.is_me(issue.author)), key=lambda issue: issue.number)


def _plan(job: Job, made: list[Issue]) -> tuple[dict[str, str], str]:
    plan: dict[str, str] = {}

    def add_sub_issue(title: str, body: str) -> str:
        """Plan one sub-issue. Its body is Markdown, and must make sense without the parent issue."""
        title = one_line(plain(title), 200)
        if not (title and body.strip()):
            raise ToolError("A sub-issue needs a title and a body.")
        if any(issue.title == title for issue in made):
            return "That one exists already."
        if len(plan) + len(made) >= MAX_SUB_ISSUES:
            raise ToolError(f"There can be at most {MAX_SUB_ISSUES} sub-issues. Call finish.")
        plan[title] = body
        return f"Planned as number {len(plan) + len(made)}."

    def finish(summary: str, title: str = "") -> Ending:
        """End your work. The summary says in a sentence or two how the parts depend on each other."""
        return _Planned(summary)

    point = starting_point(job)
    workspace = workspace_for(job, point)
    facts = [f"This sub-issue exists already, so do not add it again: {issue.title}" for issue in made]
    first = brief(job, workspace, point, facts)
    conversation = Conversation(job, system_prompt(job, "split"), first, lambda: f"Planned so far: {list(plan)}")
    tools = [*toolbox(workspace, may_change=False), Tool(add_sub_issue), Tool(finish)]
    ending = Agent(job, conversation, tools, lambda step: posts.progress(job, step)).run()
    if isinstance(ending, Halted):
        if not plan:
            raise BobError(ending.reason)
        job.note(f"The list may be incomplete. {ending.reason}")
    return plan, ending.summary if isinstance(ending, _Planned) else ""


def _link(job: Job, issue: Issue) -> None:
    try:
        job.forge.add_sub_issue(job.request.issue.number, issue)
    except ForgeError as error:
        # Not every forge has sub-issues, and the list in the comment serves without them.
        log.info("%s", error)
