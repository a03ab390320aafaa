"""Logging in to GitHub: as an App, or with a token."""

from pathlib import Path

from github import Auth

from git_bob.core.environ import credential, env
from git_bob.core.errors import BobError, ForgeError
from git_bob.forges.github_api import Api


def login_from_env(api_url: str, repository: str) -> Auth.Auth | None:
    """An App comes first, since a workflow always has a token too. PyGithub renews an App's token as it runs out."""
    app_id, key = env("GITHUB_APP_ID"), env("GITHUB_APP_PRIVATE_KEY")
    if not (app_id or key):
        token = credential("GITHUB_API_KEY", "GITHUB_TOKEN")
        return Auth.Token(token) if token else None
    if not (app_id and key):
        raise BobError("A GitHub App needs both `GITHUB_APP_ID` and `GITHUB_APP_PRIVATE_KEY`.")
    try:
        # A key in a `.env` file or a one-line secret has its line breaks written as \n.
        app = Auth.AppAuth(
            app_id, key.replace("\\n", "\n") if "-----BEGIN" in key else Path(key).expanduser().read_text()
        )
        app.create_jwt()
    except Exception as error:
        raise BobError("`GITHUB_APP_PRIVATE_KEY` is neither an App's private key nor the path of one.") from error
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
