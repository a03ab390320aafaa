import json
import subprocess
import sysconfig
import venv
from pathlib import Path

import pytest

from support.git import git


class Branch:
    """A branch of a repository on this machine, and what `git-bob prove` says of it."""

    def __init__(self, repo):
        self.repo = repo
        self.env = dict.fromkeys(("GITHUB_TOKEN", "GIT_BOB_LLM_NAME", "CUSTOM_LLM_SERVER", "CUSTOM_API_KEY"))
        self.node_modules = None

    def prove(self, base, change, *options):
        repo = self.repo
        repo.commit({"gcd.py": None} | base)
        repo.commit(change, "feature", parent="main")
        repo.clone("--branch=feature")
        git(repo.checkout, "branch", "main", "origin/main")
        if self.node_modules:
            link_all(self.node_modules, repo.checkout / "node_modules")
        self.run = repo.run("prove", "--json", *options, env=self.env)
        result = json.loads(self.run.stdout)
        assert self.run.code == (result["verdict"] == "fails")
        return result

    def report(self):
        """The same as a person gets it."""
        return self.repo.run("prove", env=self.env).stdout


def link_all(source, target):
    if subprocess.run(["cp", "-al", source, target], capture_output=True).returncode:
        subprocess.run(["cp", "-aT", "--remove-destination", source, target], check=True)


@pytest.fixture(scope="session")
def only_pytest(tmp_path_factory):
    """A Python whose pytest loads no plugins. It starts in a third of the time, and a proof starts it ten times."""
    folder = tmp_path_factory.mktemp("python")
    venv.create(folder, symlinks=True)
    packages = next(folder.glob("lib/*/site-packages"))
    for path in Path(sysconfig.get_path("purelib")).iterdir():
        if path.name.partition("-")[0] in (
            "pytest",
            "_pytest",
            "pluggy",
            "iniconfig",
            "packaging",
            "pygments",
            "py.py",
        ):
            (packages / path.name).symlink_to(path)
    return folder


@pytest.fixture
def branch(repo, only_pytest):
    branch = Branch(repo)
    branch.env["PATH"] = f"{only_pytest}/bin:{repo.env['PATH']}"
    return branch
