"""What the reader and the writer of one repository on Gitea or Forgejo share."""

from functools import cached_property

from git_bob.core.environ import credential, env
from git_bob.core.errors import BobError
from git_bob.core.threads import ThreadId
from git_bob.forges.gitea.access import Access
from git_bob.forges.gitea.api import Api
from git_bob.forges.gitea.parsing import Parser, to_pull_request
from git_bob.forges.gitea.runner import in_actions
from git_bob.forges.payloads import Json
from git_bob.forges.remotes import check_owner_and_name, checked_server


class Client:
    """The login to one repository, and what reads and writes learn for each other."""

    def __init__(self, server: str, repository: str, token: str) -> None:
        self.server = server
        self.repository = repository
        self.token = token
        self.api = Api(server, repository, token)
        self.access = Access(self.api, owner=repository.partition("/")[0])
        self.parser = Parser(server, self.access.role)
        # The comments that were listed or posted. After a lost reply, one of these is not the new comment.
        self.known_comments: set[int] = set()

    @classmethod
    def from_env(cls, repository: str, token_optional: bool = False) -> "Client":
        """Log in with the address and the token that the environment has."""
        check_owner_and_name(repository)
        # Only on these runners do GitHub's variables speak of this forge. Elsewhere they hold a token for GitHub.
        if in_actions():
            server = env("GIT_SERVER_URL", "GITHUB_SERVER_URL")
            token = credential("GITHUB_API_KEY", "GITEA_TOKEN", "FORGEJO_TOKEN", "GITHUB_TOKEN")
        else:
            server = env("GIT_SERVER_URL")
            token = credential("GITEA_TOKEN", "FORGEJO_TOKEN")
        if not token and not token_optional:
            raise BobError("There is no token for Gitea or Forgejo. Set `GITEA_TOKEN` or `FORGEJO_TOKEN`.")
        return cls(checked_server(server), repository, token)

    @cached_property
    def own_login(self) -> str:
        """The account that the token belongs to."""
        return str(self.api.get("name the token's account", "/user")["login"])

    def about(self) -> Json:
        """Get the repository's own record."""
        return dict(self.api.get(f"show {self.repository}", ""))

    def comments(self, thread: ThreadId) -> list[Json]:
        """Get the comments of a thread's main conversation."""
        return self.api.pages("list the comments", f"issues/{thread.number}/comments")

    def open_pull_from(self, branch: str) -> Json | None:
        """Get the open pull request that proposes a branch of this repository."""
        # The list cannot be filtered by branch.
        for item in self.api.pages("list pull requests", "pulls", state="open"):
            if item["head"]["ref"] == branch and not to_pull_request(item).fork:
                return item
        return None
