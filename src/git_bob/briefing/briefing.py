"""What the model is told at the start."""

import html
import re
from collections.abc import Sequence
from importlib.resources import files
from string import Template

from git_bob.core.environ import agent_name, env
from git_bob.core.job import Job
from git_bob.core.text import clip, count, paragraphs
from git_bob.core.threads import Post
from git_bob.core.visible import visible, without_invisible
from git_bob.tools.browse import outline
from git_bob.workspace.workspace import Workspace

OUTLINE_LINES = 120
MAX_POST_LENGTH = 20_000
MAX_THREAD_LENGTH = 100_000
MAX_INSTRUCTIONS_LENGTH = 20_000

_UNVETTED = ("outsider", "past contributor")
_NOISE = ("working", "refused")
_OUR_TAGS = re.compile(
    r"<(?=/?(?:thread|post|request|review_thread|ci_job|diff|attachment|repository|instructions)\b)", re.I
)


def prompt(name: str, /, **values: str) -> str:
    """One of the Markdown files in `prompts`. A missing value is an error."""
    template = (files("git_bob.agent") / "prompts" / f"{name}.md").read_text(encoding="utf-8")
    return Template(template).substitute(values).strip()


def tagged(tag: str, text: str, **attributes: object) -> str:
    """A labelled part of the briefing."""
    labels = "".join(f' {name}="{html.escape(str(value))}"' for name, value in attributes.items())
    return f"<{tag}{labels}>\n{text}\n</{tag}>"


def untrusted(text: str, limit: int = MAX_POST_LENGTH) -> str:
    """Somebody's text, unable to close our tags or to pose as another's post."""
    return _OUR_TAGS.sub("&lt;", clip(text, limit))


def system_prompt(job: Job, task: str) -> str:
    """The part that is the same for every request in a repository, so that providers can cache it."""
    given = {"SYSTEM_MESSAGE": env("SYSTEM_MESSAGE"), ".git-bob.yml": job.settings.instructions}
    given |= job.rules.instruction_files
    instructions = [
        tagged("instructions", clip(without_invisible(text), MAX_INSTRUCTIONS_LENGTH), source=source)
        for source, text in given.items()
        if text
    ]
    heading = "# The maintainers' instructions" if instructions else ""
    return paragraphs(prompt("common", name=agent_name()), prompt(task), heading, *instructions)


def post_text(job: Job, post: Post) -> str:
    """A post with its author and their role."""
    role = "you" if job.marker_of(post) else post.role
    return tagged("post", untrusted(visible(post.body)), author=post.author, role=role)


def is_context(job: Job, post: Post) -> bool:
    """Whether a post helps to understand the request, and is not the request itself."""
    asking, marker = job.request.post, job.marker_of(post)
    # What an outsider adds or edits after the command is nothing that the maintainer has seen.
    written = post.updated or post.created
    late = asking.created and written and written > asking.created and post.role in _UNVETTED
    return not (late or (post.kind, post.id) == (asking.kind, asking.id) or (marker and marker.state in _NOISE))


def _within(texts: Sequence[str], limit: int) -> list[str]:
    """The newest texts that fit, after a note about the rest."""
    kept: list[str] = []
    for text in reversed(texts):
        if (limit := limit - len(text)) < 0:
            return [f"[{count(len(texts) - len(kept), 'earlier post')} left out for length.]", *kept]
        kept.insert(0, text)
    return kept


def thread_text(job: Job) -> str:
    """The conversation so far. The opening text comes from the event, so a later edit cannot change it."""
    issue = job.request.issue
    if not issue.number:
        return ""
    posts = [Post("issue", 0, issue.author, issue.role, issue.body)]
    posts += [post for post in (*job.comments, *job.reviews) if is_context(job, post)]
    opening, *later = (post_text(job, post) for post in posts)
    kind = "pull request" if issue.is_pull else "issue"
    text = "\n".join([opening, *_within(later, MAX_THREAD_LENGTH)])
    return tagged("thread", text, kind=kind, number=abs(issue.number), title=without_invisible(issue.title))


def repository_text(workspace: Workspace, facts: Sequence[str] = ()) -> str:
    """An outline of the files, and what commands can do here."""
    paths = workspace.tree.paths
    if workspace.no_sandbox:
        commands = "There is no sandbox, so you cannot run anything. Reason with extra care."
    elif workspace.hosts:
        commands = f"Commands reach only {', '.join(workspace.hosts)}. You cannot commit: git is read-only."
    else:
        commands = f"Commands have {'the' if workspace.network else 'no'} network. You cannot commit: git is read-only."
    listing = untrusted(outline(paths, OUTLINE_LINES)) or "(no files)"
    text = paragraphs(listing, "\n".join(filter(None, [commands, *facts])))
    return tagged("repository", text, name=workspace.job.request.repository, files=len(paths))


def request_text(job: Job) -> str:
    """The request. It comes last, where a model weighs it most."""
    post = job.request.post
    if not job.request.issue.number:
        text = post.body
    else:
        text = "Do what the thread's first post asks." if post.kind == "issue" else untrusted(visible(post.body))
    return tagged("request", text, author=post.author)
