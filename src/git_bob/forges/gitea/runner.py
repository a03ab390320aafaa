"""Telling the runners of Gitea and Forgejo from GitHub's, whose variables they set too."""

from git_bob.core.environ import env


def in_actions() -> bool:
    """Whether this is a job of Gitea Actions or Forgejo Actions."""
    if env("GITEA_ACTIONS", "FORGEJO_ACTIONS"):
        return True
    return env("GITHUB_API_URL").rstrip("/").endswith("/api/v1")
