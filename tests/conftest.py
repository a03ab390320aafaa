import functools
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from git_bob.sandbox.landlock.confine import TCP_ABI, landlock_abi
from support import gitea as real_gitea
from support.branch import Branch
from support.contract import Contract
from support.github_more import GitHub
from support.gitlab import GitLab
from support.harness import Repo
from support.model import Model
from support.packages import Index, Registry, python_with_only_pytest

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "git-bob-tests"


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="add the slow tests")
    parser.addoption("--real", action="store_true", help="add the slow tests, and those on real components")


def is_slow(item):
    if item.get_closest_marker("quick"):
        return False
    return "repo" in item.fixturenames or item.get_closest_marker("slow") is not None


def pytest_collection_modifyitems(config, items):
    """Leave the slow tests out, unless they are asked for, or tests are chosen by a path, a name or a marker."""
    options = config.option
    if options.slow or options.real or options.file_or_dir or options.keyword or options.markexpr:
        return
    config.hook.pytest_deselected(items=[item for item in items if is_slow(item)])
    items[:] = [item for item in items if not is_slow(item)]


@functools.cache
def sandbox_works():
    probe = ["bwrap", "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "true"]
    return bool(shutil.which("bwrap")) and subprocess.run(probe, capture_output=True).returncode == 0


def pytest_runtest_setup(item):
    if item.get_closest_marker("real") and not item.config.getoption("--real"):
        pytest.skip("needs real components: run scripts/test --real")
    if item.get_closest_marker("exhaustive") and not item.config.getoption("--real"):
        pytest.skip("takes minutes: run scripts/test --real")
    if item.get_closest_marker("sandbox") and not sandbox_works():
        if os.environ.get("GIT_BOB_TESTS_NEED_SANDBOX"):
            pytest.fail("bubblewrap does not work here")
        pytest.skip("needs bubblewrap and user namespaces")
    if item.get_closest_marker("landlock") and not (sys.platform == "linux" and landlock_abi() >= TCP_ABI):
        pytest.skip("needs Linux 6.7 or later with Landlock on")


@pytest.fixture(scope="session")
def cache():
    """Where scripts/real-components puts what it installs."""
    return CACHE


@pytest.fixture(scope="session")
def contract(pytestconfig):
    return Contract(CACHE) if pytestconfig.getoption("--real") else None


@pytest.fixture
def default_branch():
    return "main"


@pytest.fixture
def github(tmp_path, default_branch, contract):
    server = GitHub(tmp_path / "github", default_branch, contract)
    yield server
    server.close()
    assert server.problems == []


@pytest.fixture
def gitlab(tmp_path):
    server = GitLab(tmp_path / "gitlab")
    yield server
    server.close()
    assert (server.problems, server.executed) == ([], [])


@pytest.fixture(scope="session")
def gitea(cache):
    with real_gitea.running(cache / "conda/bin/gitea") as server:
        yield server


@pytest.fixture
def model():
    server = Model()
    yield server
    server.close()
    assert server.problems == []


@pytest.fixture
def repo(tmp_path, github, model):
    return Repo(tmp_path, github, model)


@pytest.fixture
def index(repo):
    """A package index for the job, which serves `index.folders[0]`, and under --real also real wheels."""
    server = Index(repo.folder / "wheels", CACHE / "wheels")
    repo.env["PIP_INDEX_URL"] = f"{server.url}/simple"
    yield server
    server.close()


@pytest.fixture
def registry(repo):
    """A stand-in for npm's registry, for the job."""
    server = Registry()
    repo.env["NPM_CONFIG_REGISTRY"] = server.url
    yield server
    server.close()


@pytest.fixture(
    params=[pytest.param("bubblewrap", marks=pytest.mark.sandbox), pytest.param("landlock", marks=pytest.mark.landlock)]
)
def refusal(request, repo):
    """Runs a test in each sandbox, and gives the words with which that one refuses a write."""
    if request.param == "bubblewrap":
        return "Read-only file system"
    repo.in_a_container()
    return "Permission denied"


@pytest.fixture(scope="session")
def only_pytest(tmp_path_factory):
    """A Python whose pytest loads no plugins. It starts in a third of the time, and a proof starts it ten times."""
    return python_with_only_pytest(tmp_path_factory.mktemp("python"))


@pytest.fixture
def plain_pytest(repo, only_pytest):
    """Lets the repository's checks use that Python."""
    repo.env["PATH"] = f"{only_pytest}/bin:{repo.env['PATH']}"


@pytest.fixture
def branch(repo, only_pytest):
    branch = Branch(repo)
    branch.env["PATH"] = f"{only_pytest}/bin:{repo.env['PATH']}"
    return branch
