"""The commands that people run at a terminal."""

import os
import pty
import re
import shutil
import sysconfig
from pathlib import Path

import pytest
import yaml

from support.git import git
from support.github import TOKEN
from support.harness import BUGGY, FIX, FIXED, ROOT, SOLVE
from support.model import KEY, call, finish, say

NO_MODEL = {"GIT_BOB_LLM_NAME": None, "CUSTOM_LLM_SERVER": None, "CUSTOM_API_KEY": None}
NO_FORGE = {"GITHUB_TOKEN": None, "GITHUB_API_URL": None, "GITHUB_SERVER_URL": None}


def test_solve_issue_opens_a_pull_request(repo):
    repo.model.play(*SOLVE)
    run = repo.run("solve-issue", "octo/widgets", "#1", "keep", "it", "short")
    assert run.stdout.strip() == repo.pull["html_url"]
    assert "git-bob solve keep it short" in run.model[0].text


def test_remote_needs_no_checkout_and_leaves_nothing_behind(repo):
    (empty := repo.folder / "empty").mkdir()
    repo.model.play(*SOLVE)
    assert repo.run("try-issue", "octo/widgets", 1, program="git-bob-remote", cwd=empty).code == 0
    assert repo.git.read("git-bob/issue-1-try", "gcd.py").decode() == FIXED
    assert [*empty.iterdir(), *(repo.folder / "tmp").iterdir()] == []


def test_a_dry_run_prints_and_writes_nothing(repo):
    repo.model.play(*SOLVE)
    run = repo.run("solve-issue", "octo/widgets", 1, "--dry-run")
    assert {request.method for request in run.api} == {"GET"}
    assert (run.code, repo.git.branches) == (0, ["main"])
    assert "-        return b" in run.stdout
    assert "Would open a pull request into main: Fix gcd" in run.stdout


def test_verbose_logs_what_the_tools_return(repo):
    for flags, shown in (([], False), (["--verbose"], True)):
        repo.model.play(call("read_file", path="gcd.py"), say("Yes."))
        assert ("def gcd" in repo.run("comment-on-issue", "octo/widgets", 1, *flags).log) == shown


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_keys_come_from_a_dot_env_file(repo, encoding):
    repo.clone()
    text = f"GITHUB_TOKEN = {TOKEN} \r\n# Schlüssel\r\nexport CUSTOM_API_KEY='{KEY}'\r\nGIT_BOB_LLM_NAME=overridden"
    (repo.checkout / ".env").write_bytes(text.encode(encoding))
    repo.model.play(say("Yes."))
    assert repo.run("comment-on-issue", "octo/widgets", 1, env={"GITHUB_TOKEN": "", "CUSTOM_API_KEY": None}).code == 0


def test_dot_env_is_found_from_a_subfolder_unless_it_is_tracked(repo):
    repo.commit({"docs/a.md": "a"})
    repo.clone()
    (repo.checkout / ".env").write_text(f"CUSTOM_API_KEY={KEY}")
    repo.model.play(*SOLVE)
    options = {"cwd": repo.checkout / "docs", "env": {"CUSTOM_API_KEY": None}}
    assert repo.run("solve", "Fix gcd", **options).code == 0
    git(repo.checkout, "add", ".env")
    assert "git tracks it" in repo.run("plugins", **options).log


@pytest.mark.parametrize(
    ("env", "advice"),
    [
        (NO_MODEL, "another provider's key to your shell, or to a `.env` file."),
        ({"GIT_BOB_LLM_NAME": "anthropic"}, "Add the variable `ANTHROPIC_API_KEY` to your shell"),
        ({"GIT_BOB_LLM_NAME": "anthropic", "GITLAB_CI": "true"}, "Add the CI/CD variable `ANTHROPIC_API_KEY`."),
        ({"CUSTOM_API_KEY": "a-wrong-key"}, "Check the variable `CUSTOM_API_KEY`"),
    ],
)
def test_advice_about_keys_fits_the_place(repo, env, advice):
    assert advice in repo.run("solve", "Fix gcd", env=env).stdout


def test_plugins_are_listed_without_git(repo):
    run = repo.run("plugins", env={"PATH": str(repo.folder / "no-programs")})
    assert (run.code, "solve" in run.stdout) == (0, True)


def test_a_closed_pipe_is_no_error(repo):
    process = repo.start("plugins")
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == ("", 141)
    process.stderr.close()


def test_a_line_of_dot_env_that_is_left_out_is_named_but_not_shown(repo):
    repo.clone()
    (repo.checkout / ".env").write_text('A=1\n\nB: PLANTED\nPLANTED\n$env:C = "PLANTED"\nD="PLANTED\n')
    run = repo.run("plugins")
    assert (re.findall(r"Line (\d) of `.env`", run.log), "PLANTED" in run.log) == (["3", "4", "5", "6"], False)
    (repo.checkout / ".env").write_bytes("A=1".encode("utf-16-le"))
    assert "Save it as UTF-8" in repo.run("plugins").log


@pytest.mark.parametrize(
    ("name", "value"), [("CUSTOM_API_KEY", f"\u201c{KEY}\u201d"), ("GITHUB_TOKEN", f"{TOKEN}\u200b")]
)
def test_a_key_that_was_pasted_with_more_than_itself_is_named(repo, name, value):
    run = repo.run("comment-on-issue", "octo/widgets", 1, env={name: value})
    assert (run.code, f"`{name}` holds a character that no key has" in run.log) == (1, True)


def test_a_committed_dot_env_file_is_not_read(repo):
    repo.commit({".env": "SYSTEM_MESSAGE=PLANTED"})
    repo.model.play(say("Yes."))
    run = repo.run("comment-on-issue", "octo/widgets", 1)
    assert "PLANTED" not in run.model[0].text
    assert "git tracks it" in run.log


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["solve-issue", "widgets", "1"], "Write it as `owner/name`"),
        (["solve-issue", "octo/widgets", "one"], "not the number of an issue"),
        (["solve-issue", "octo/widgets", "99"], "(404: Not Found). Check that it exists."),
        (["github-action"], "There is no event"),
        (["solve", " "], "Say what to do"),
    ],
)
def test_bad_arguments_get_a_clear_error(repo, arguments, said):
    run = repo.run(*arguments)
    assert (run.code, said in run.log, "Traceback" in run.log) == (1, True, False)


def test_a_local_solve_makes_a_branch_and_leaves_the_files_alone(repo):
    repo.clone()
    (repo.checkout / "README.md").write_text("Uncommitted.\n")
    (hook := repo.checkout / ".git/hooks/pre-receive").write_text("#!/bin/sh\nexit 1\n")
    hook.chmod(0o755)
    for branch in ("git-bob/fix-the-gcd", "git-bob/fix-the-gcd-2"):
        repo.model.play(*SOLVE)
        run = repo.run("solve", "Fix the gcd!", env=NO_FORGE)
        assert git(repo.checkout, "show", f"{branch}:gcd.py") == FIXED.strip()
        assert f"git merge {branch}" in run.stdout
    assert (run.code, run.api) == (0, [])
    assert "Step 1: edit_file gcd.py" in run.log
    assert "uncommitted changes" in run.log
    assert "-        return b" in run.stdout
    assert "<sub>" not in run.stdout
    assert (repo.checkout / "gcd.py").read_text() == BUGGY
    assert git(repo.checkout, "status", "--short", "--branch") == "## main...origin/main\n M README.md"


def test_a_local_solve_ends_with_its_verdict_and_reads_as_plain_text(repo):
    repo.configure("sandbox: {kind: none}\nchecks: ['false']")
    repo.clone()
    (repo.checkout / "new.py").write_text("")
    (repo.checkout / ".env").write_text("")
    repo.model.play(FIX, *[finish(summary="Takes a List<int>, not `&lt;`.")] * 2)
    run = repo.run("solve", "Größter Teiler")
    verdict, last = run.stdout.splitlines()[-2:]
    assert ("Not verified" in verdict, last) == (True, "To take it: git merge git-bob/grosster-teiler")
    assert "Takes a List<int>, not `&lt;`." in run.stdout
    assert "what git does not track: new.py." in run.log


@pytest.mark.parametrize("last", [call("ask", question="Which?"), call("list_files")])
def test_unfinished_local_work_is_not_sent_to_a_thread(repo, last):
    repo.configure("limits: {steps: 2}")
    repo.model.play(FIX, last)
    run = repo.run("solve", "Fix gcd")
    assert ("continue" in run.stdout, "Switch to its branch" in run.stdout) == (False, True)
    assert "The work is unfinished" in run.stdout.splitlines()[-2]


def test_a_local_solve_needs_a_repository_with_a_commit(repo):
    (folder := repo.folder / "plain").mkdir()
    assert "not in a git repository" in repo.run("solve", "x", cwd=folder).log
    git(folder, "init")
    assert "no commit yet" in repo.run("solve", "x", cwd=folder).log


def test_on_a_terminal_a_question_is_asked_at_the_prompt(repo):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"Return zero.\n")
    repo.model.play(call("ask", question="What for gcd(0, 0)?"), FIX, finish())
    run = repo.run("solve", "Fix gcd", stdin=terminal)
    assert "What for gcd(0, 0)?" in run.log
    assert (run.code, run.results[0]) == (0, "Return zero.")


def demo_repository(run):
    return re.search(r"failing test: (\S+)", run.stdout)[1]


@pytest.mark.parametrize("sandboxed", [pytest.param(True, marks=pytest.mark.sandbox), False])
def test_the_demo_replays_and_says_so(repo, sandboxed):
    if not sandboxed:
        repo.without_sandbox()
    run = repo.run("demo", env=NO_MODEL | NO_FORGE)
    assert run.code == 0
    assert "this is a REPLAY" in run.stdout
    assert ("run unconfined" in run.stdout) != sandboxed
    assert "Failed before, passes now" in run.stdout
    assert "return b" not in git(demo_repository(run), "show", "git-bob/gcd-12-18-gives-12-instead:gcd.py")


def test_the_demo_uses_a_configured_model(repo):
    repo.model.play(*SOLVE)
    run = repo.run("demo")
    assert (run.code, len(run.model), "REPLAY" in run.stdout) == (0, 2, False)
    assert "`--replay` needs no key" in run.stdout
    run = repo.run("demo", "--replay")
    assert (run.code, run.model, "REPLAY" in run.stdout) == (0, [], True)


def workflow_of(repo):
    return (repo.checkout / ".github/workflows/git-bob.yml").read_text()


def test_init_writes_the_workflow_that_this_repository_ships(repo):
    run = repo.run("init", "--action", "./")
    assert workflow_of(repo) == (ROOT / ".github/workflows/git-bob.yml").read_text()
    assert all(
        words in run.stdout for words in ("provider's terms", "costs money", "check its results", "Allow GitHub")
    )


def test_init_passes_the_secret_of_the_chosen_model(repo):
    run = repo.run("init", "--action", "octo/git-bob@v1", "--model", "kisski:llama-3.3")
    step = yaml.safe_load(workflow_of(repo))["jobs"]["git-bob"]["steps"][-1]
    secret = {"KISSKI_API_KEY": "${{ secrets.KISSKI_API_KEY }}"}
    assert step == {"uses": "octo/git-bob@v1", "with": {"model": "kisski:llama-3.3"}, "env": secret}
    assert "the secret KISSKI_API_KEY" in run.stdout


def test_init_takes_the_model_from_the_settings_and_leaves_it_there(repo):
    repo.configure("model: ollama:qwen3")
    run = repo.run("init", "--action", "octo/git-bob@v1")
    step = yaml.safe_load(workflow_of(repo))["jobs"]["git-bob"]["steps"][-1]
    assert ("with" in step, sorted(step["env"])) == (False, ["OLLAMA_API_KEY", "OLLAMA_HOST"])
    assert "the secret OLLAMA_HOST (and OLLAMA_API_KEY, if" in run.stdout


@pytest.mark.parametrize(
    ("forge", "workflow"),
    [("github", ".github/workflows"), ("gitea", ".gitea/workflows"), ("gitlab", ".gitlab/ci")],
)
def test_after_an_install_from_a_path_init_says_where_to_push_git_bob(repo, forge, workflow):
    """As from a wheel: the installation has no record of where it came from."""
    installed = repo.folder / "site/git_bob-1.0.0.dist-info"
    shutil.copytree(next(Path(sysconfig.get_path("purelib")).glob("git_bob-*.dist-info")), installed)
    (installed / "direct_url.json").unlink()
    run = repo.run("init", "--forge", forge, env={"PYTHONPATH": str(installed.parent)})
    assert run.code == 0
    assert f"git push {repo.github.url}/octo/git-bob.git HEAD:refs/heads/main" in run.stdout
    assert "octo/git-bob" in (repo.checkout / workflow / "git-bob.yml").read_text()


def test_init_keeps_an_edited_workflow_and_refuses_odd_input(repo):
    repo.run("init", "--action", "octo/git-bob@v1")
    assert "--force" in repo.run("init", "--action", "octo/git-bob@v2").log
    assert "is not an action" in repo.run("init", "--force", "--action", "a/b@c\n  run: x").log
    assert "octo/git-bob@v1" in workflow_of(repo)
    repo.run("init", "--force", "--action", "octo/git-bob@v2")
    assert "octo/git-bob@v2" in workflow_of(repo)


@pytest.mark.sandbox
def test_doctor_finds_a_healthy_set_up_and_changes_nothing(repo):
    repo.model.play(call("echo", word="ready"))
    repo.run("init", "--action", "./")
    run = repo.run("doctor")
    assert run.code == 0
    assert [line.split()[:2] for line in run.stdout.splitlines()] == [
        ["ok", name] for name in ("settings", "plugins", "model", "sandbox", "token", "workflow")
    ]
    assert (list(repo.github.issues), repo.git.branches) == ([1], ["main"])


def test_doctor_says_how_to_mend_each_part(repo):
    repo.configure("modle: anthropic")
    repo.github.denied.add("pull-requests")
    repo.without_sandbox()
    run = repo.run("doctor", env={"CUSTOM_API_KEY": "a-wrong-key"})
    assert run.code == 1
    for cure in ("Did you mean `model`?", "`CUSTOM_API_KEY`", "install bubblewrap", "lacks `pull-requests: write`"):
        assert cure in run.stdout


def test_doctor_names_a_misspelt_tool_and_the_forge_of_the_remote(repo):
    repo.configure("tools: {disable: [pyhton]}")
    repo.clone()
    git(repo.checkout, "remote", "set-url", "origin", "git@gitlab.example.invalid:octo/widgets.git")
    run = repo.run("doctor", env=NO_MODEL | NO_FORGE)
    assert "Did you mean `python`?" in run.stdout
    assert "Set `GIT_SERVER_URL` to `https://gitlab.example.invalid`, and set `GITLAB_API_KEY`" in run.stdout
