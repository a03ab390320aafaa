"""The request to prove a pull request that has new code, whoever pushed it."""

from dataclasses import replace
from typing import Any

from git_bob.core.marker import is_marked
from git_bob.core.threads import Command, Post, Request
from git_bob.forges.github_json import login, to_pull_request
from git_bob.intake.events import build_request

# Gitea says `synchronized`.
_NEW_CODE = ("opened", "reopened", "synchronize", "synchronized")


def push_in(event: str, payload: dict[str, Any]) -> Request | None:
    """The push in an event of GitHub, Gitea or Forgejo, if it has one."""
    if event != "pull_request" or payload.get("action") not in _NEW_CODE:
        return None
    pull = payload["pull_request"]
    # The bot's own pull request opens with its verdict.
    if payload["action"] == "opened" and is_marked(pull["body"] or "") and not to_pull_request(pull).fork:
        return None
    post = Post("comment", 0, login(pull), "outsider", "")
    return replace(build_request(payload, f"prove-{pull['head']['sha'][:12]}", post, Command("prove")), automatic=True)
