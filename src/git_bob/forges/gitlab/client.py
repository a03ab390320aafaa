"""What the reader and the writer of one project on GitLab share."""

import re
from functools import cached_property

from git_bob.core.environ import credential, env
from git_bob.core.errors import BobError, ForgeError
from git_bob.core.threads import ThreadId
from git_bob.forges.gitlab.api import Api
from git_bob.forges.gitlab.notes import Notes
from git_bob.forges.gitlab.parsing import Parser, thread_path, to_pull_request
from git_bob.forges.payloads import Json
from git_bob.forges.remotes import checked_server

# GitLab's access levels.
NO_ACCESS = 0
DEVELOPER = 30
MAINTAINER = 40

_TOKEN_ACCOUNT = re.compile(r"(?:project|group)_\d+_bot\w*")


class Client:
    """The login to one project, and what reads and writes learn for each other."""

    def __init__(self, server: str, repository: str, token: str) -> None:
        self.server = server
        self.repository = repository
        self.token = token
        self.api = Api(server, repository, token)
        self.parser = Parser(f"{server}/{repository}", self._role_of)
        self._access_levels: dict[int, int] = {}
        self._notes: dict[ThreadId, Notes] = {}

    @classmethod
    def from_env(cls, repository: str, token_optional: bool = False) -> "Client":
        """Log in with the address and the token that the environment has."""
        if not re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)+", repository):
            raise BobError(f"`{repository}` is not a project. Write it as `group/name` or `group/subgroup/name`.")
        token = credential("GITLAB_API_KEY")
        if not token and not token_optional:
            raise BobError(
                "There is no token for GitLab. Set `GITLAB_API_KEY` to an access token with the scope `api`."
            )
        server = env("GIT_SERVER_URL", "CI_SERVER_URL") or "https://gitlab.com"
        return cls(checked_server(server), repository, token)

    @cached_property
    def own_account(self) -> Json:
        """The account that the token belongs to."""
        return dict(self.api.get("name the token's account", "/user"))

    def about(self) -> Json:
        """Get the project's own record."""
        return dict(self.api.get(f"show {self.repository}", ""))

    def user_id(self, login: str) -> int | None:
        """Get the id of an account, if it exists."""
        users = self.api.get(f"look up {login}", "/users", username=login)
        if not users:
            return None
        return int(users[0]["id"])

    def access_level(self, user_id: int) -> int:
        """Get an account's access level in the project. Each account is asked about once."""
        if user_id not in self._access_levels:
            # `all` counts what is inherited from the groups above.
            member = self.api.find("look up a permission", f"members/all/{user_id}")
            if member and member["state"] == "active":
                self._access_levels[user_id] = member["access_level"]
            else:
                self._access_levels[user_id] = NO_ACCESS
        return self._access_levels[user_id]

    def thread(self, thread: ThreadId) -> Json:
        """Get an issue or a merge request. A confidential one is refused."""
        data: Json = self.api.get(f"show {thread}", thread_path(thread))
        if data.get("confidential"):
            raise ForgeError(f"{thread} is confidential, and what the bot makes of it could be seen by others.", 403)
        return data

    def notes(self, thread: ThreadId) -> Notes:
        """The notes of a thread."""
        if thread not in self._notes:
            self._notes[thread] = Notes(self.api, thread)
        return self._notes[thread]

    def open_merge_request_from(self, branch: str) -> Json | None:
        """Get the open merge request that proposes a branch of this project."""
        for item in self.api.pages("list merge requests", "merge_requests", state="opened", source_branch=branch):
            if not to_pull_request(item).fork:
                return item
        return None

    def _role_of(self, author: Json) -> str:
        if _TOKEN_ACCOUNT.fullmatch(author.get("username", "")):
            return "bot"
        if self.token and author and self.access_level(author["id"]) >= DEVELOPER:
            return "member"
        return "outsider"
