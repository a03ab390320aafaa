"""Logging in to GitHub: as an App, or with a token."""

from pathlib import Path

from github import Auth

from git_bob.core.environ import credential, env
from git_bob.core.errors import BobError, ForgeError
from git_bob.forges.github.api import Api


def auth_from_env(api_url: str, repository: str) -> Auth.Auth | None:
    """The login that the environment has, if any. An App comes first, since a workflow always has a token too."""
    app_id = env("GITHUB_APP_ID")
    key = env("GITHUB_APP_PRIVATE_KEY")
    if app_id and key:
        return _installation_auth(api_url, repository, _app_auth(app_id, key))
    if app_id or key:
        raise BobError("A GitHub App needs both `GITHUB_APP_ID` and `GITHUB_APP_PRIVATE_KEY`.")
    token = credential("GITHUB_API_KEY", "GITHUB_TOKEN")
    if token:
        return Auth.Token(token)
    return None


def _app_auth(app_id: str, key: str) -> Auth.AppAuth:
    try:
        app = Auth.AppAuth(app_id, _private_key(key))
        app.create_jwt()
    except Exception as error:
        raise BobError("`GITHUB_APP_PRIVATE_KEY` is neither an App's private key nor the path of one.") from error
    return app


def _private_key(key_or_path: str) -> str:
    if "-----BEGIN" in key_or_path:
        # A key in a `.env` file or a one-line secret has its line breaks written as \n.
        return key_or_path.replace("\\n", "\n")
    return Path(key_or_path).expanduser().read_text()


def _installation_auth(api_url: str, repository: str, app: Auth.AppAuth) -> Auth.Auth:
    """The App's login for one repository. PyGithub renews its token as it runs out."""
    try:
        installation = Api(api_url, repository, app).get("find the App's installation", "installation")
    except ForgeError as error:
        if error.status not in (401, 404):
            raise
        raise BobError(
            f"GitHub does not let the App into {repository} ({error.status}). Check that it is installed there, and "
            "that `GITHUB_APP_ID` and `GITHUB_APP_PRIVATE_KEY` belong together."
        ) from error
    return app.get_installation_auth(installation["id"])
