"""What the events of all forges share: the command in a post, in a label, or in failing CI."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import TYPE_CHECKING

from git_bob.core.environ import agent_name, env
from git_bob.core.marker import is_marked
from git_bob.core.threads import Command, Post, PullRequest, Request

if TYPE_CHECKING:
    from git_bob.core.forge import ForgeReader

ACTIONS_BOT = "github-actions[bot]"


class Ignored(Exception):
    """The event is not for the bot. The message says why."""


@dataclass(frozen=True)
class CiFailure:
    """An event's claim that CI has failed on a commit of one of the repository's own branches."""

    repository: str
    default_branch: str
    branch: str
    commit: str


def access_groups() -> set[str]:
    """Who may give commands: `members`, `bot`, or both."""
    groups = env("GIT_BOB_ACCESS_GROUPS") or "members"
    return set(groups.lower().replace(",", " ").split())


def command_in(post: Post) -> Command:
    """The command in a post. Raises `Ignored` if it has none, or if its author is a bot that may give none."""
    name = agent_name()
    if name.lower() not in post.body.lower():
        raise Ignored(f"the text does not name {name}")
    if is_marked(post.body):
        raise Ignored("the bot wrote this text itself")
    if post.role == "bot" and not (post.author == ACTIONS_BOT and "bot" in access_groups()):
        raise Ignored(f"{post.author} is a bot")

    # Most comments have ended above, and must not pay for these imports.
    from git_bob.core import plugins
    from git_bob.core.grammar import find_command

    triggers = plugins.available(plugins.TRIGGERS)
    built_in = [word for word, plugin in triggers.items() if plugin.built_in]
    command = find_command(post.body, name, triggers, built_in)
    if command is None:
        raise Ignored(f"the text names {name}, but holds no command outside quotes and code")
    # Only git-bob's own `solve` knows that the request may be a question.
    if command.plain and "solve" not in built_in:
        return replace(command, trigger="comment")
    return command


def is_own_label(label: str) -> bool:
    """Whether a label is the one that starts work."""
    return label.lower() == agent_name().lower()


def handed_over(author: str, is_pull: bool, when: datetime | None) -> tuple[Post, Command]:
    """What somebody asks for by setting the bot's label, or by assigning its account."""
    if is_pull:
        return Post("comment", None, author, "maintainer", "Review this pull request.", when), Command("review")
    return Post("comment", None, author, "maintainer", "Solve this issue.", when), Command("solve")


def repair_request(forge: "ForgeReader", failure: CiFailure, pull: PullRequest | None) -> Request:
    """The request to mend failing CI on an open pull request, which the settings may want. Raises `Ignored`."""
    if pull is None or pull.head_commit != failure.commit:
        raise Ignored("the commit is not the newest of an open pull request")
    text = "CI fails on this branch. Find the cause, and mend it. If it does not lie in this branch, change nothing."
    return Request(
        id=f"repair-{failure.commit[:12]}",
        repository=failure.repository,
        default_branch=failure.default_branch,
        issue=forge.issue(pull.thread),
        post=Post("comment", None, "", "maintainer", text),
        command=Command("solve"),
        head_commit=failure.commit,
        automatic=True,
    )
