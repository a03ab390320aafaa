"""A real Gitea on loopback, and what people do on it."""

import base64
import itertools
import os
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

import requests

from support.processes import free_port, serving

ACCOUNTS = ("owner", "maintainer", "visitor", "git-bob")
PASSWORD = "only-for-this-test"
SETTINGS = """\
WORK_PATH = {folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
OFFLINE_MODE = true
DISABLE_SSH = true
LFS_START_SERVER = true
LFS_JWT_SECRET = AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[cron.update_checker]
ENABLED = false
[webhook]
ALLOWED_HOST_LIST = loopback
[log]
LEVEL = Warn
"""


@contextmanager
def running(program):
    # Gitea refuses to run as root, and another user can reach neither the cache nor pytest's folders.
    with tempfile.TemporaryDirectory(prefix="gitea-") as name:
        folder = Path(name)
        (folder / "app.ini").write_text(SETTINGS.format(folder=folder, port=0))
        options = {"cwd": folder, "env": {"HOME": name, "PATH": "/usr/local/bin:/usr/bin:/bin"}}
        if os.geteuid() == 0:
            program = shutil.copy(program, folder)
            for path in (folder, folder / "app.ini"):
                shutil.chown(path, "nobody")
            options |= {"user": "nobody", "group": 65534, "extra_groups": []}
        command = [program, "--config", folder / "app.ini"]
        first = ["--username", "admin1", "--password", PASSWORD, "--email", "admin@example.invalid", "--admin"]
        for words in (["migrate"], ["admin", "user", "create", *first]):
            subprocess.run([*command, *words], check=True, capture_output=True, **options)
        # Chosen last, since another test may take a port that stands free.
        port = free_port()
        (folder / "app.ini").write_text(SETTINGS.format(folder=folder, port=port))
        url = f"http://127.0.0.1:{port}"
        with serving([*command, "web"], f"{url}/api/healthz", folder / "log", **options):
            yield Gitea(url)


class Gitea:
    def __init__(self, url):
        self.url, self.tokens, self._names = url, {}, itertools.count(1)
        self.http = requests.Session()
        self.http.trust_env = False
        for name in ACCOUNTS:
            account = {"username": name, "email": f"{name}@example.invalid", "password": PASSWORD}
            self.api("admin1", "POST", "/admin/users", **account, must_change_password=False)
            scopes = (
                ["write:issue", "write:repository", "read:user", "read:organization"] if name == "git-bob" else ["all"]
            )
            self.tokens[name] = self.api(name, "POST", f"/users/{name}/tokens", name="tests", scopes=scopes)["sha1"]

    def api(self, who, verb, path, /, upload=None, **body):
        login = (who, self.tokens.get(who, PASSWORD))
        reply = self.http.request(verb, f"{self.url}/api/v1{path}", json=body or None, files=upload, auth=login)
        assert reply.ok, (path, reply.status_code, reply.text)
        return reply.json() if reply.content else None

    def project(self, files, private=True):
        number = next(self._names)
        return Project(self, "widgets" + f"-{number}" * (number > 1), files, private)


class Project:
    """A repository in which the bot may write, but is no administrator."""

    def __init__(self, server, name, files, private):
        self.server, self.url, self.name = server, server.url, f"owner/{name}"
        self.token = server.tokens["git-bob"]
        server.api("owner", "POST", "/user/repos", name=name, private=private, default_branch="main")
        for login, permission in (("maintainer", "write"), ("git-bob", "write"), ("visitor", "read")):
            self.api("owner", "PUT", f"/collaborators/{login}", permission=permission)
        self.commit(files, new_branch="main")

    def api(self, who, verb, path, /, **options):
        return self.server.api(who, verb, f"/repos/{self.name}{path}", **options)

    def get(self, path):
        return self.api("owner", "GET", path)

    def commit(self, files, **where):
        known = {} if where == {"new_branch": "main"} else {item["path"]: item["sha"] for item in self.get("/contents")}
        changes = [
            {"path": path, "content": base64.b64encode(text.encode()).decode()}
            | ({"operation": "update", "sha": known[path]} if path in known else {"operation": "create"})
            for path, text in files.items()
        ]
        return self.api("maintainer", "POST", "/contents", files=changes, message="Change", **where)["commit"]["sha"]

    def read(self, ref, path):
        return base64.b64decode(self.get(f"/contents/{path}?ref={ref}")["content"]).decode()

    def add_issue(self, title, body, author="visitor"):
        return self.api(author, "POST", "/issues", title=title, body=body)

    def add_comment(self, number, body, author="maintainer"):
        return self.api(author, "POST", f"/issues/{number}/comments", body=body)

    def add_pull(self, branch, title="A change"):
        return self.api("maintainer", "POST", "/pulls", head=branch, base="main", title=title)

    def merge(self, number):
        """Gitea refuses with 405 until it has worked out, in the background, that the branches merge."""
        url = f"{self.url}/api/v1/repos/{self.name}/pulls/{number}/merge"
        for _ in range(120):
            reply = self.server.http.post(
                url, json={"Do": "merge"}, auth=("maintainer", self.server.tokens["maintainer"])
            )
            if reply.status_code != 405:
                break
            time.sleep(0.5)
        assert reply.ok, reply.text


class Runner:
    """Takes jobs from Gitea as its Actions runner does, so that payloads and tokens are the real ones."""

    def __init__(self, project):
        self.project, self.headers = project, {}
        token = project.api("owner", "POST", "/actions/runners/registration-token")["token"]
        me = self.call("Register", name="tests", token=token, labels=["ubuntu-latest"], version="1")["runner"]
        self.headers = {"x-runner-uuid": me["uuid"], "x-runner-token": me["token"]}

    def call(self, method, **body):
        url = f"{self.project.url}/api/actions/runner.v1.RunnerService/{method}"
        reply = self.project.server.http.post(url, json=body, headers=self.headers)
        assert reply.ok, reply.text
        return reply.json()

    def take(self, wanted=lambda context: True):
        """The next job that is wanted. Those before it end at once."""
        for _ in range(100):
            if not (task := self.call("FetchTask").get("task")):
                time.sleep(0.1)
            elif wanted(task["context"]):
                return task
            else:
                self.end(task)
        raise AssertionError("Gitea started no such job.")

    def end(self, task, failure=""):
        now = datetime.now(UTC).isoformat()
        if failure:
            self.call("UpdateLog", taskId=task["id"], index=0, rows=[{"time": now, "content": failure}], noMore=True)
        result = "RESULT_FAILURE" if failure else "RESULT_SUCCESS"
        self.call("UpdateTask", state={"id": task["id"], "result": result, "stoppedAt": now})
