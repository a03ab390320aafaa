"""`git-bob split`."""

from git_bob.agent.agent import Agent, Hooks
from git_bob.agent.tool import tool
from git_bob.core.errors import BobError, ForgeError, ToolError
from git_bob.core.log import log
from git_bob.core.markdown import quoted
from git_bob.core.marker import read_marker
from git_bob.core.text import count, one_line, paragraphs
from git_bob.core.threads import Issue
from git_bob.publish.sanitise import plain, safe
from git_bob.triggers.destination import starting_point
from git_bob.triggers.equipment import equip_at
from git_bob.triggers.job import Job

MAX_SUB_ISSUES = 12


class _Plan:
    """The sub-issues to make, and the tools that fill it. Those in `made` exist already."""

    def __init__(self, made: list[Issue]) -> None:
        self.made = made
        self.bodies: dict[str, str] = {}
        self.summary = ""

    def add_sub_issue(self, title: str, body: str) -> str:
        """Plan one sub-issue. Its body is Markdown, and must make sense without the parent issue."""
        title = one_line(plain(title), 200)
        if not (title and body.strip()):
            raise ToolError("A sub-issue needs a title and a body.")
        if any(issue.title == title for issue in self.made):
            return "That one exists already."
        if len(self.bodies) + len(self.made) >= MAX_SUB_ISSUES:
            raise ToolError(f"There can be at most {MAX_SUB_ISSUES} sub-issues. Call finish.")
        self.bodies[title] = body
        return f"Planned as number {len(self.bodies) + len(self.made)}."

    @tool(ends=True, required=True)
    def finish(self, summary: str, title: str = "") -> None:
        """End your work. The summary says in a sentence or two how the parts depend on each other."""
        self.summary = summary


def split(job: Job) -> None:
    """Divide the issue into sub-issues that can each be solved on their own."""
    # A status comment at this point is that of an earlier run of this event, which did not get to its end.
    earlier = _made_earlier(job) if job.poster.status else []
    job.poster.set_status("Working on it.")
    plan = _plan(job, earlier)

    issues = list(earlier)
    for title, body in plan.bodies.items():
        # The marker keeps a command in the text from starting a job.
        text = job.poster.signed(paragraphs(safe(body), f"Part of {job.request.issue.thread}."), "note")
        issues.append(job.forge.writer.create_issue(title, text))
    for issue in issues:
        _link(job, issue)

    summary = quoted(safe(plan.summary)) if plan.summary.strip() else ""
    if not issues:
        job.conclude("unchanged", paragraphs("I made no sub-issues.", summary, job.notes_text()))
        return
    listing = "\n".join(f"- {issue.thread}" for issue in issues)
    first = f"Split into {count(len(issues), 'sub-issue')}:"
    job.conclude("split", paragraphs(first, listing, summary, job.notes_text()))


def _made_earlier(job: Job) -> list[Issue]:
    forge = job.forge.reader
    made = []
    for issue in forge.issues("open"):
        marker = read_marker(issue.body)
        if not issue.is_pull and marker and marker.request == job.request.id and forge.is_me(issue.author):
            made.append(issue)
    return sorted(made, key=lambda issue: issue.thread.number)


def _plan(job: Job, made: list[Issue]) -> _Plan:
    """Let the model plan. Interrupts are held from then on, so that what it has planned is made."""
    plan = _Plan(made)
    toolbox, briefing = equip_at(job, starting_point(job))
    facts = [f"This sub-issue exists already, so do not add it again: {issue.title}" for issue in made]
    message = briefing.message(facts)
    tools = toolbox.tools(may_write=False)
    hooks = Hooks(on_step=job.poster.progress, state=lambda: f"Planned so far: {list(plan.bodies)}")
    system = briefing.system("split")
    agent = Agent(job.model, system, [*tools, plan.add_sub_issue, plan.finish], meter=job.meter, hooks=hooks)
    job.interrupts.hold()
    halted = agent.run(message).halted
    if halted and not plan.bodies:
        raise BobError(halted)
    if halted:
        job.notes.add(f"The list may be incomplete. {halted}")
    return plan


def _link(job: Job, issue: Issue) -> None:
    try:
        job.forge.writer.add_sub_issue(job.request.issue.thread, issue)
    except ForgeError as error:
        # Not every forge has sub-issues, and the list in the comment serves without them.
        log.info("%s", error)
