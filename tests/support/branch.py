"""A local branch, on which `git-bob prove` runs."""

import json
import subprocess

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
