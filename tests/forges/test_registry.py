"""Which forge the environment or a checkout speaks of, and what each makes of names."""

import os
import subprocess
import sys

import pytest

from git_bob.core.errors import BobError
from git_bob.core.threads import ThreadId
from git_bob.forges import registry
from git_bob.forges.remotes import Location, parse_remote


@pytest.fixture
def set_environment(monkeypatch):
    def replace(variables):
        monkeypatch.setattr("os.environ", dict(pair.split("=") for pair in variables.split()))

    return replace


@pytest.mark.parametrize(
    ("variables", "name"),
    [
        ("", "github"),
        ("GITLAB_API_KEY=k", "gitlab"),
        ("FORGEJO_TOKEN=t", "gitea"),
        ("GITLAB_API_KEY=k GITHUB_TOKEN=t", "github"),
        ("GITLAB_API_KEY=k GITHUB_TOKEN=t GIT_SERVER_URL=https://git.example.invalid", "gitlab"),
        ("GITLAB_API_KEY=k GITHUB_SERVER_URL=https://git.example.invalid", "github"),
        ("GITHUB_TOKEN=t GIT_SERVER_URL=https://gitlab.example.invalid", "gitlab"),
        ("GITHUB_TOKEN=t GIT_SERVER_URL=https://git.example.invalid", "github"),
        ("GIT_SERVER_URL=https://Codeberg.org", "forgejo"),
        ("GITLAB_CI=true GITHUB_TOKEN=t", "gitlab"),
        ("GITLAB_CI=true GITHUB_EVENT_NAME=issues", "github"),
        ("FORGEJO_ACTIONS=true GITHUB_SERVER_URL=https://git.example.invalid", "gitea"),
        ("GITHUB_API_URL=https://git.example.invalid/api/v1/", "gitea"),
        ("GITLAB_API_KEY=k GITEA_TOKEN=t GIT_BOB_FORGE=Forgejo", "forgejo"),
    ],
)
def test_the_environment_says_which_forge(variables, name, set_environment):
    set_environment(variables)
    assert registry.current().name == name


@pytest.mark.parametrize(
    ("variables", "repository", "message"),
    [
        ("GIT_BOB_FORGE=svn", "a/b", "takes github, gitlab, gitea, forgejo, not `svn`"),
        ("GITLAB_API_KEY=k FORGEJO_TOKEN=t", "a/b", "tokens for both GitLab and Gitea"),
        ("", "a/b", "no token for GitHub"),
        ("GITLAB_CI=true", "a/b", "no token for GitLab"),
        ("GIT_BOB_FORGE=gitea GITHUB_TOKEN=t", "a/b", "no token for Gitea or Forgejo"),
        ("GITEA_TOKEN=t", "a/b", "Set `GIT_SERVER_URL`"),
        ("GITHUB_TOKEN=t", "a/b/c", "is not a repository"),
        ("GITLAB_API_KEY=k", "a", "is not a project"),
    ],
)
def test_a_forge_that_cannot_be_opened_says_why(variables, repository, message, set_environment):
    set_environment(variables)
    with pytest.raises(BobError, match=message):
        registry.open_forge(repository)


def test_old_plugins_find_githubs_token_under_its_old_name(set_environment):
    set_environment("GITHUB_TOKEN=t")
    assert not registry.open_forge("a/b").is_dry
    assert os.environ["GITHUB_API_KEY"] == "t"


@pytest.mark.parametrize("name", registry.NAMES)
def test_a_dry_run_needs_no_token_and_prints_its_writes(name, set_environment, capsys):
    set_environment(f"GIT_BOB_FORGE={name} GIT_SERVER_URL=https://git.example.invalid")
    forge = registry.open_forge("a/b", dry_run=True)
    forge.writer.comment(ThreadId(3), "Fine.")
    assert forge.is_dry
    assert forge.reader.remote().url == "https://git.example.invalid/a/b.git"
    assert capsys.readouterr().out == "\nDry run. Would comment on #3:\n\nFine.\n"


@pytest.mark.parametrize(
    ("server", "files", "name"),
    [
        ("", [], "github"),
        ("https://github.com", [".gitlab-ci.yml"], "github"),
        ("https://gitea-eu.example.invalid", [], "gitea"),
        ("https://git.example.invalid", [".github", ".gitea"], "gitea"),
        ("https://git.example.invalid", [".gitea", ".forgejo"], "forgejo"),
        ("https://git.example.invalid", [".forgejo", ".gitlab-ci.yml"], "gitlab"),
    ],
)
def test_a_checkout_says_which_forge(server, files, name, tmp_path):
    for file in files:
        (tmp_path / file).touch()
    assert registry.of_checkout(tmp_path, server).name == name


@pytest.mark.parametrize(
    ("url", "location"),
    [
        ("https://me:password@example.invalid:8443/a/b/c.git", Location("https://example.invalid:8443", "a/b/c")),
        ("ssh://git@example.invalid:2222/a/b", Location("https://example.invalid", "a/b")),
        ("git@example.invalid:a/b.git", Location("https://example.invalid", "a/b")),
        ("/home/me/widgets", Location()),
    ],
)
def test_where_a_remote_leads(url, location):
    assert parse_remote(url) == location


@pytest.mark.parametrize(
    ("name", "text", "is_pull", "thread"),
    [
        ("github", "!12", True, "#12"),
        ("gitea", "12", True, "#12"),
        ("gitlab", "12", False, "#12"),
        ("gitlab", "12", True, "!12"),
        ("gitlab", "!12", False, "!12"),
        ("gitlab", "#12", True, "#12"),
    ],
)
def test_what_a_number_names(name, text, is_pull, thread):
    assert str(registry.named(name).thread_id(text, is_pull)) == thread


@pytest.mark.parametrize("text", ["", "-1", "#!1", "twelve"])
def test_what_is_no_number(text):
    with pytest.raises(BobError, match="is not the number"):
        registry.DEFAULT.thread_id(text)


@pytest.mark.parametrize(
    ("name", "url"),
    [
        ("github", "https://example.invalid/a/b/actions/runs/900"),
        ("gitea", "https://example.invalid/a/b/actions/runs/7"),
        ("gitlab", "https://example.invalid/job"),
    ],
)
def test_the_page_of_the_running_job(name, url, set_environment):
    set_environment("")
    assert registry.named(name).log_url("a/b") == ""
    set_environment(
        "GITHUB_SERVER_URL=https://example.invalid/ GITHUB_RUN_ID=900 GITHUB_RUN_NUMBER=7 "
        "CI_JOB_URL=https://example.invalid/job"
    )
    assert registry.named(name).log_url("a/b") == url


def test_the_registry_imports_nothing_heavy():
    script = "import sys, git_bob.forges.registry; print(*sys.modules)"
    imported = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert not imported & {"github", "gitlab", "requests", "pydantic", "markdown_it", "yaml", "git_bob.core.plugins"}
