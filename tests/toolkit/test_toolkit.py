"""The toolkit, its MCP server, and logging in as a GitHub App."""

import asyncio
import re
import sys

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from mcp import Client, StdioServerParameters

from git_bob import BobError
from git_bob.toolkit import GitHubToolkit
from support.github import NAME
from support.github_more import APP
from support.harness import BIN, BUGGY, FIXED, ROOT, SOLVE
from support.model import call, finish, say


@pytest.fixture
def toolkit(repo, monkeypatch):
    for name in ("GITHUB_API_KEY", "GITHUB_APP_ID", "GITHUB_APP_PRIVATE_KEY", "GITHUB_BRANCH", "GITHUB_BASE_BRANCH"):
        monkeypatch.delenv(name, raising=False)
    for name, value in (repo.env | {"GITHUB_REPOSITORY": NAME}).items():
        monkeypatch.setenv(name, value)
    return GitHubToolkit.from_env()


def run_example(repo, index):
    script = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs/toolkit.md").read_text())[index]
    assert len(script.splitlines()) <= 10
    return repo.run("-c", script, program=sys.executable, cwd=repo.home, env={"GITHUB_REPOSITORY": NAME})


def test_the_script_in_the_docs(repo):
    assert run_example(repo, 0).stdout.strip() == repo.pull["html_url"]
    assert repo.delivered("NOTES.md") == b"# gcd is wrong\n\ngcd(12, 18) gives 12.\n"
    assert (repo.pull["body"], repo.pull["requested_reviewers"]) == ("Closes #1.", ["maintainer"])


def test_the_agent_in_the_docs(repo):
    repo.model.play(call("search_issues", query="gcd") + call("get_issue", number=9), say("Only #1."))
    run = run_example(repo, 1)
    assert run.stdout == "Only #1.\n"
    assert '"title": "gcd is wrong"' in run.results[0]
    assert "404" in run.results[1]
    assert "create_file" not in run.model[0].tools


def test_files_and_branches(repo, toolkit):
    repo.commit({"gcd.py": BUGGY.replace("\n", "\r\n"), "docs/a b#.md": "a\n", "docs/deep/c.md": "c\n"})
    repo.commit({}, "work", parent="main")
    assert (toolkit.create_branch("work"), toolkit.active_branch) == ("work-2", "work-2")
    toolkit.update_file("gcd.py", "        return b\n", "")
    toolkit.delete_file("/docs/a b#.md")
    repo.github.fail("PUT ", 502, applied=True)
    toolkit.create_file("new.txt", "é\n")

    assert toolkit.read_file("gcd.py") == FIXED.replace("\n", "\r\n")
    assert toolkit.list_directory() == ["README.md", "docs/", "gcd.py", "new.txt"]
    assert toolkit.list_directory("docs/") == ["docs/deep/"]
    repo.github.tree_limit = 2
    assert toolkit.list_base_files() == ["README.md", "docs/a b#.md", "docs/deep/c.md", "gcd.py"]
    assert toolkit.list_branch_files() == ["README.md", "docs/deep/c.md", "gcd.py", "new.txt"]
    assert (toolkit.list_branches(), toolkit.search_code("def gcd")) == (["main", "work", "work-2"], ["gcd.py"])

    number = toolkit.create_pull_request("Fix", "Body")["number"]
    toolkit.comment_on_issue(number, "Look, @maintainer <!-- hidden -->")
    pull = toolkit.get_pull_request(number)
    assert [commit["message"] for commit in pull["commits"]] == [
        "Update gcd.py",
        "Delete docs/a b#.md",
        "Create new.txt",
    ]
    assert ([comment["body"] for comment in pull["comments"]], pull["branch"]) == (["Look, @maintainer"], "work-2")
    contents = {file["path"]: file["content"] for file in toolkit.get_pull_request_files(number)}
    assert (contents["new.txt"], contents["docs/a b#.md"]) == ("é\n", None)
    assert [[item["number"] for item in items] for items in (toolkit.get_issues(), toolkit.list_pull_requests())] == [
        [1],
        [2],
    ]


def test_what_the_toolkit_refuses(repo, toolkit):
    repo.commit({"docs/a.md": "a"})
    tip = repo.git.tip("main")
    for write in (
        lambda: toolkit.create_file("a", "a"),
        lambda: toolkit.update_file("gcd.py", "abs", "x"),
        lambda: toolkit.delete_file("gcd.py"),
    ):
        with pytest.raises(BobError, match="is the base branch"):
            write()
    toolkit.create_branch("work")
    mistakes = {
        "exists already": lambda: toolkit.create_file("gcd.py", "x"),
        "no file docs": lambda: toolkit.read_file("docs"),
        "not a path inside": lambda: toolkit.read_file("../../x"),
        "nearest lines": lambda: toolkit.update_file("gcd.py", "retrun b", "x"),
        "no branch nope": lambda: toolkit.set_active_branch("nope"),
        "no open pull request": lambda: toolkit.request_review("owner"),
    }
    for said, mistake in mistakes.items():
        with pytest.raises(BobError, match=said):
            mistake()
    assert repo.git.tip("main") == repo.git.tip("work") == tip


def test_a_real_mcp_client_lists_and_calls_the_tools(repo):
    server = StdioServerParameters(
        command=str(BIN / "git-bob"), args=["mcp"], env=repo.env | {"GITHUB_REPOSITORY": NAME}, cwd=repo.home
    )

    async def talk():
        async with Client(server) as client:
            tools = (await client.list_tools()).tools
            calls = [
                ("get_issue", {"number": 1}),
                ("create_file", {"path": "a", "content": "a"}),
                ("create_branch", {"name": "b"}),
            ]
            return tools, [await client.call_tool(*item) for item in (*calls, calls[1])]

    tools, (issue, refused, _, created) = asyncio.run(talk())
    assert len(tools) == 20
    assert all(tool.description for tool in tools)
    assert issue.structured_content["title"] == "gcd is wrong"
    assert (refused.is_error, "is the base branch" in refused.content[0].text, created.is_error) == (True, True, False)
    assert repo.git.read("b", "a") == b"a"


@pytest.fixture
def app_key(repo):
    key = rsa.generate_private_key(65537, 2048)
    repo.github.app_key = key.public_key()
    plain = serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption()
    return key.private_bytes(*plain).decode()


@pytest.mark.parametrize("form", ["text", "one line", "path"])
def test_a_job_works_as_an_app_and_renews_its_token(repo, app_key, form):
    (path := repo.home / "key.pem").write_text(app_key)
    key = {"text": app_key, "one line": app_key.replace("\n", "\\n"), "path": str(path)}[form]
    # Shorter than the margin with which a token is renewed, so every use needs a new one, git's too.
    repo.github.token_seconds = 5 if form == "text" else 3600
    repo.commit({"logo.bin": b"\0"})
    copies = [call("copy_file", source="logo.bin", target=f"{n}.bin") for n in range(4)]
    run = repo.solve(sum(copies[1:], copies[0]), finish(), env={"GITHUB_APP_ID": "42", "GITHUB_APP_PRIVATE_KEY": key})
    assert (run.code, repo.github.pulls[0]["user"]["login"], repo.github.pushes) == (0, APP, [APP])
    assert (sum("access_tokens" in request.path for request in run.api) > 1) == (form == "text")


def test_a_wrong_app_is_explained(repo, app_key):
    assert "belong together" in repo.solve(*SOLVE, env={"GITHUB_APP_ID": "7", "GITHUB_APP_PRIVATE_KEY": app_key}).log
    assert "neither an App's private key" in repo.solve(env={"GITHUB_APP_ID": "42", "GITHUB_APP_PRIVATE_KEY": "x"}).log
