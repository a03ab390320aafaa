"""Which forge the environment speaks of, and where it is. No client is imported before one is opened."""

import re
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from git_bob.core.environ import credential, env
from git_bob.core.errors import BobError

if TYPE_CHECKING:
    from git_bob.forges.gitea import Gitea
    from git_bob.forges.gitlab import GitLab

KINDS = ("github", "gitlab", "gitea", "forgejo")


def kind_of_host(host: str) -> str:
    """The forge that a host's name gives away, or nothing."""
    words = re.split(r"[.-]", host.lower())
    return "forgejo" if host.lower() == "codeberg.org" else next((kind for kind in KINDS if kind in words), "")


def _in_gitea_actions() -> bool:
    return bool(env("GITEA_ACTIONS", "FORGEJO_ACTIONS")) or env("GITHUB_API_URL").rstrip("/").endswith("/api/v1")


def kind() -> str:
    """`github`, `gitlab` or `gitea`, which stands for Forgejo too. A runner's variables count before any token."""
    return _named_kind().replace("forgejo", "gitea")


def _named_kind() -> str:
    if named := env("GIT_BOB_FORGE").lower():
        if named not in KINDS:
            raise BobError(f"`GIT_BOB_FORGE` takes {', '.join(KINDS)}, not `{named}`.")
        return named
    if _in_gitea_actions():
        return "gitea"
    if env("GITHUB_SERVER_URL", "GITHUB_API_URL", "GITHUB_EVENT_NAME"):
        return "github"
    if env("GITLAB_CI", "TRIGGER_PAYLOAD"):
        return "gitlab"
    server = env("GIT_SERVER_URL")
    if known := kind_of_host(urlsplit(server).hostname or ""):
        return known
    if not server and env("GITHUB_API_KEY", "GITHUB_TOKEN"):
        return "github"
    gitlab, gitea = env("GITLAB_API_KEY"), env("GITEA_TOKEN", "FORGEJO_TOKEN")
    if gitlab and gitea:
        raise BobError("There are tokens for both GitLab and Gitea. Set `GIT_BOB_FORGE` to the one that you mean.")
    return "gitlab" if gitlab else "gitea" if gitea else "github"


def has_address() -> bool:
    """Whether a variable says where the forge is."""
    return bool(env("GIT_SERVER_URL", "CI_SERVER_URL", "GITHUB_SERVER_URL", "GITHUB_API_URL"))


def open_gitlab(repository: str, dry_run: bool = False) -> "GitLab":
    """A project on GitLab. Only a dry run does without a token."""
    from git_bob.forges.gitlab import GitLab

    if not re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)+", repository):
        raise BobError(f"`{repository}` is not a project. Write it as `group/name` or `group/subgroup/name`.")
    if not (token := credential("GITLAB_API_KEY")) and not dry_run:
        raise BobError("There is no token for GitLab. Set `GITLAB_API_KEY` to an access token with the scope `api`.")
    return GitLab(_address(env("GIT_SERVER_URL", "CI_SERVER_URL") or "https://gitlab.com"), repository, token)


def open_gitea(repository: str, dry_run: bool = False) -> "Gitea":
    """A repository on Gitea or Forgejo. Only a dry run does without a token."""
    from git_bob.forges.gitea import Gitea

    if not re.fullmatch(r"[\w.-]+/[\w.-]+", repository):
        raise BobError(f"`{repository}` is not a repository. Write it as `owner/name`.")
    # Only on these runners do GitHub's variables speak of this forge. Elsewhere they hold a token for GitHub.
    if _in_gitea_actions():
        server = env("GIT_SERVER_URL", "GITHUB_SERVER_URL")
        token = credential("GITHUB_API_KEY", "GITEA_TOKEN", "FORGEJO_TOKEN", "GITHUB_TOKEN")
    else:
        server, token = env("GIT_SERVER_URL"), credential("GITEA_TOKEN", "FORGEJO_TOKEN")
    if not token and not dry_run:
        raise BobError("There is no token for Gitea or Forgejo. Set `GITEA_TOKEN` or `FORGEJO_TOKEN`.")
    return Gitea(_address(server), repository, token)


def _address(server: str) -> str:
    if not re.match(r"https?://[^/]", server):
        raise BobError("Set `GIT_SERVER_URL` to the forge's address, such as `https://git.example.org`.")
    return server.rstrip("/")


def thread_number(text: str, is_pull: bool = False) -> int:
    """The number that `12`, `#12` or `!12` stands for. With `is_pull`, a bare one is a pull request's."""
    if not re.fullmatch(r"[#!]?[0-9]+", text):
        raise BobError(f"`{text}` is not the number of an issue or pull request.")
    number, is_pull = int(text.lstrip("#!")), text[0] == "!" or (is_pull and text[0] != "#")
    return -number if is_pull and kind() == "gitlab" else number


def log_url(repository: str) -> str:
    """The page of the running CI job, or nothing."""
    if kind() == "gitlab":
        return env("CI_JOB_URL")
    # Gitea's pages count runs within the repository.
    server, run = env("GITHUB_SERVER_URL"), env("GITHUB_RUN_NUMBER" if kind() == "gitea" else "GITHUB_RUN_ID")
    return f"{server.rstrip('/')}/{env('GITHUB_REPOSITORY') or repository}/actions/runs/{run}" if server and run else ""
