"""What the events of all forges share: finding the command in a post."""

from dataclasses import replace

from git_bob.core.environ import agent_name, env
from git_bob.core.marker import is_marked
from git_bob.core.threads import Command, Post

ACTIONS_BOT = "github-actions[bot]"


class Ignored(Exception):
    """The event is not for the bot. The message says why."""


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
    command = find_command(post.body, name, triggers)
    if command is None:
        raise Ignored(f"the text names {name}, but holds no command outside quotes and code")
    # Only git-bob's own `solve` knows that the request may be a question.
    if command.plain and not ("solve" in triggers and triggers["solve"].built_in):
        return replace(command, trigger="comment")
    return command
