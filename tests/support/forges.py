"""Opening a forge's adapter in the test's own process."""

from github import Auth

from git_bob.core.forge import Forge
from git_bob.forges.gitea.client import Client as GiteaClient
from git_bob.forges.gitea.reader import GiteaReader
from git_bob.forges.gitea.writer import GiteaWriter
from git_bob.forges.github.client import Client as GitHubClient
from git_bob.forges.github.reader import GitHubReader
from git_bob.forges.github.writer import GitHubWriter
from git_bob.forges.gitlab.client import Client as GitLabClient
from git_bob.forges.gitlab.reader import GitLabReader
from git_bob.forges.gitlab.writer import GitLabWriter


def open_github(repository, token):
    """The server is the one that `GITHUB_SERVER_URL` and `GITHUB_API_URL` name."""
    client = GitHubClient(repository, Auth.Token(token))
    return Forge(GitHubReader(client), GitHubWriter(client))


def open_gitlab(server, repository, token):
    client = GitLabClient(server, repository, token)
    return Forge(GitLabReader(client), GitLabWriter(client))


def open_gitea(server, repository, token):
    client = GiteaClient(server, repository, token)
    return Forge(GiteaReader(client), GiteaWriter(client))
