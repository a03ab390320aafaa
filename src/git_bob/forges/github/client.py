"""What the reader and the writer of one repository on GitHub share."""

from functools import cached_property

from github import Auth

from git_bob.core.environ import env
from git_bob.core.errors import BobError, ForgeError
from git_bob.forges.github.api import READ_CONTENTS, READ_PULLS, Api
from git_bob.forges.github.auth import auth_from_env
from git_bob.forges.payloads import Json
from git_bob.forges.remotes import check_owner_and_name

PUBLIC_SERVER = "https://github.com"


def addresses() -> tuple[str, str]:
    """The addresses of the web server and of its API. Neither is the public one if the other is not."""
    server = env("GITHUB_SERVER_URL", "GIT_SERVER_URL").rstrip("/")
    api = env("GITHUB_API_URL").rstrip("/")
    if not server:
        server = api.removesuffix("/api/v3").replace("://api.", "://") or PUBLIC_SERVER
    if api:
        return server, api
    if server == PUBLIC_SERVER:
        return server, "https://api.github.com"
    return server, f"{server}/api/v3"


class Client:
    """The login to one repository, and what reads and writes learn for each other."""

    def __init__(self, repository: str, auth: Auth.Auth | None) -> None:
        self.repository = repository
        self.server, api_url = addresses()
        self.api = Api(api_url, repository, auth)
        # The comments that were listed or posted. After a lost reply, one of these is not the new comment.
        self.known_comments: set[int] = set()
        # The bot's login, once a write has shown it.
        self.own_login = ""
        self._auth = auth

    @classmethod
    def from_env(cls, repository: str, token_optional: bool = False) -> "Client":
        """Log in with the App or the token that the environment has."""
        check_owner_and_name(repository)
        _, api_url = addresses()
        auth = auth_from_env(api_url, repository)
        if auth is None and not token_optional:
            raise BobError("There is no token for GitHub. Set `GITHUB_TOKEN` or `GITHUB_API_KEY`.")
        return cls(repository, auth)

    @property
    def token(self) -> str:
        """The token that is valid now, or nothing without a login."""
        auth = self._auth
        if auth is None:
            return ""
        return self.api.call("issue a token for the App", lambda: auth.token)

    @cached_property
    def token_login(self) -> str:
        """The account that the token belongs to. Nothing for an installation's token, which cannot ask."""
        if not self.token or self.token.startswith("ghs_"):
            return ""
        try:
            return str(self.api.get("name the token's account", "/user")["login"])
        except ForgeError as error:
            if error.status != 403:
                raise
            return ""

    def neighbour(self, repository: str) -> "Client":
        """A client for another repository, with the same token."""
        if not self.token:
            return Client(repository, None)
        return Client(repository, Auth.Token(self.token))

    def about(self) -> Json:
        """Get the repository's own record."""
        return dict(self.api.get(f"show {self.repository}", "", needs=READ_CONTENTS))

    def open_pull_from(self, branch: str) -> Json | None:
        """Get the open pull request that proposes a branch of this repository."""
        owner, _, _ = self.repository.partition("/")
        pulls: list[Json] = self.api.get("list pull requests", "pulls", needs=READ_PULLS, head=f"{owner}:{branch}")
        if not pulls:
            return None
        return pulls[0]
