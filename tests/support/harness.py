"""A repository on the stand-in for GitHub, and the installed `git-bob` command run against it."""

import json
import os
import subprocess
import sys
import venv
from dataclasses import dataclass
from pathlib import Path

from support.git import git
from support.github import BOT, NAME, TOKEN
from support.model import KEY, call, finish

BIN = Path(sys.executable).parent
ROOT = Path(__file__).parent.parent.parent
# Whatever tries to reach a default or public address meets a closed port on loopback instead.
NO_WAY_OUT = {"HTTP_PROXY": "http://127.0.0.1:9", "HTTPS_PROXY": "http://127.0.0.1:9", "NO_PROXY": "127.0.0.1"}

BUGGY = "def gcd(a, b):\n    while b:\n        a, b = b, a % b\n        return b\n    return abs(a)\n"
FIXED = BUGGY.replace("        return b\n", "")
TEST = "from gcd import gcd\n\n\ndef test_common_factor():\n    assert gcd(12, 18) == 6\n"
FIX = call("edit_file", path="gcd.py", old="        return b\n", new="")
SOLVE = (FIX, finish())


@dataclass
class Run:
    code: int
    stdout: str
    log: str
    api: list
    model: list
    outputs: dict
    summary: str

    @property
    def results(self):
        """What the tools returned, as the model last saw it."""
        return self.model[-1].results


class Repo:
    def __init__(self, folder, github, model):
        self.folder, self.github, self.model, self.git = folder, github, model, github.repo
        self.default_branch = github.default_branch
        self.checkout, self.home, self.temp = folder / "work/widgets", folder / "home", folder / "runner-temp"
        for made in (self.home, self.temp, folder / "tmp"):
            made.mkdir()
        self.env = {
            "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
            "HOME": str(self.home),
            "TMPDIR": str(folder / "tmp"),
            "LANG": "C.UTF-8",
            "GITHUB_TOKEN": TOKEN,
            "GITHUB_API_URL": github.api,
            "GITHUB_SERVER_URL": github.url,
            "GIT_BOB_LLM_NAME": "custom:scripted",
            "CUSTOM_LLM_SERVER": f"{model.url}/v1",
            "CUSTOM_API_KEY": KEY,
            "GIT_BOB_TRANSCRIPT": str(self.temp / "transcript.jsonl"),
            **NO_WAY_OUT,
        }
        self.commit({"gcd.py": BUGGY, "README.md": "# Widgets\n"})
        self.issue = github.add_issue("gcd is wrong", "gcd(12, 18) gives 12.")
        self.last_event = None
        self.parent = []

    def commit(self, files, branch=None, **options):
        return self.git.commit(branch or self.default_branch, files, **options)

    def configure(self, settings):
        self.commit({".git-bob.yml": settings})

    def pull_request(self, files, branch="feature", fork=False, **options):
        """A person's pull request, from the tip of its base."""
        base = options.get("base") or self.default_branch
        if not fork:
            self.commit(files, branch, parent=base)
        pull = self.github.add_pull(branch, fork=fork, **{"author": "visitor" if fork else "maintainer"} | options)
        if fork:
            self.commit(files, f"refs/pull/{pull['number']}/head", parent=base)
        return self.github.refreshed(pull)

    def clone(self, *options):
        """As actions/checkout leaves it: shallow, unless other options are given."""
        self.checkout.parent.mkdir(exist_ok=True)
        git(self.folder, "clone", "--quiet", *(options or ["--depth=1"]), self.git.path.as_uri(), self.checkout)
        git(self.checkout, "remote", "set-url", "origin", f"{self.github.url}/{NAME}")

    def start(self, *arguments, env=None, program="git-bob", cwd=None, stdin=subprocess.DEVNULL):
        if not (cwd or self.checkout.exists()):
            self.clone()
        variables = {name: value for name, value in (self.env | (env or {})).items() if value is not None}
        for name in ("output", "summary"):
            (self.temp / name).write_text("")
        seen = len(self.github.requests), len(self.model.requests)
        pipes = {"stdin": stdin, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        command = [*self.parent, BIN / program, *map(str, arguments)]
        self.process = subprocess.Popen(command, cwd=cwd or self.checkout, env=variables, text=True, **pipes)
        self.process.seen = seen
        return self.process

    def wait(self, process):
        try:
            stdout, log = process.communicate(timeout=900)
        finally:
            process.kill()
        print(stdout, log, sep="\n")
        lines = (self.temp / "output").read_text().splitlines()
        outputs = dict(line.split("=", 1) for line in lines if not line.startswith("record"))
        api, model = self.github.requests[process.seen[0] :], self.model.requests[process.seen[1] :]
        return Run(process.returncode, stdout, log, api, model, outputs, (self.temp / "summary").read_text())

    def run(self, *arguments, **options):
        return self.wait(self.start(*arguments, **options))

    def event_variables(self, name, payload):
        repository = {"id": 1, "full_name": NAME, "default_branch": self.default_branch}
        path = self.temp / f"event-{len(list(self.temp.glob('event-*')))}.json"
        path.write_text(json.dumps({"repository": repository} | payload))
        return {
            "GITHUB_EVENT_NAME": name,
            "GITHUB_EVENT_PATH": str(path),
            "GITHUB_REPOSITORY": NAME,
            "GITHUB_RUN_ID": "77",
            "RUNNER_TEMP": str(self.temp),
            "GITHUB_OUTPUT": str(self.temp / "output"),
            "GITHUB_STEP_SUMMARY": str(self.temp / "summary"),
        }

    def event(self, name, payload, *steps, env=None):
        self.last_event = self.event_variables(name, payload) | (env or {})
        return self.again(*steps)

    def again(self, *steps):
        """Run the last event once more."""
        self.model.play(*steps)
        return self.run("github-action", env=self.last_event)

    def comment_payload(self, text, on=None, author="maintainer", association=None):
        number = (on or self.issue)["number"]
        comment = self.github.add_comment(number, text, author, association)
        issue = self.github.get_issue(None, number)
        return {"action": "created", "issue": issue, "comment": dict(comment), "sender": comment["user"]}

    def comment(self, text, *steps, env=None, **options):
        """Write a comment, and run the job that it starts. `steps` are the model's replies."""
        return self.event("issue_comment", self.comment_payload(text, **options), *steps, env=env)

    def solve(self, *steps, **options):
        return self.comment("git-bob solve", *steps, **options)

    @property
    def posts(self):
        """The texts of the bot's comments."""
        return [item["body"] for item in self.github.comments if item["user"]["login"] in (BOT, "machine-user")]

    @property
    def pull_requests(self):
        """The bot's pull requests."""
        return [pull for pull in self.github.pulls if pull["user"]["login"] in (BOT, "machine-user")]

    @property
    def pull(self):
        (only,) = self.pull_requests
        return only

    @property
    def changed(self):
        """The paths that the bot's pull request changes."""
        return self.git.changed(self.pull["base"]["sha"], self.pull["head"]["sha"])

    def delivered(self, path):
        return self.git.read(self.pull["head"]["sha"], path)

    def verdict_on(self, ref):
        """The state of the bot's check on a branch's tip, if it has one."""
        states = [status["state"] for status in self.github.statuses if status["sha"] == self.git.git("rev-parse", ref)]
        return states[-1] if states else None

    def with_bare_python(self):
        """A PATH whose Python has no packages at all."""
        venv.create(self.folder / "bare", symlinks=True)
        self.env["PATH"] = f"{self.folder}/bare/bin:/usr/local/bin:/usr/bin:/bin"

    def in_a_container(self):
        """A CI job in which bubblewrap cannot make namespaces."""
        (refusing := self.folder / "container/bwrap").parent.mkdir()
        refusing.write_text("#!/bin/sh\necho 'bwrap: No permissions to create new namespace'; exit 1\n")
        refusing.chmod(0o755)
        self.env |= {"PATH": f"{refusing.parent}{os.pathsep}{self.env['PATH']}", "GITHUB_ACTIONS": "true"}

    def without_sandbox(self):
        """A PATH on which bubblewrap is missing, and a kernel without Landlock."""
        self.parent = [sys.executable, Path(__file__).with_name("old_kernel.py")]
        programs = self.folder / "programs"
        programs.mkdir()
        for folder in reversed(os.get_exec_path({"PATH": f"{BIN}:/usr/local/bin:/usr/bin:/bin"})):
            for name in ("git", "bash", "sh", "cat", "env"):
                if Path(folder, name).exists() and not (programs / name).exists():
                    (programs / name).symlink_to(Path(folder, name))
        self.env["PATH"] = f"{BIN}{os.pathsep}{programs}"
