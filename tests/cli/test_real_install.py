"""The action under act, and the package installed as users install it."""

import json
import subprocess
import sys

import pytest

from support.act import ACTION, act, offline, project_copy, real_payload
from support.git import git
from support.github import NAME
from support.harness import FIX, FIXED, ROOT, SOLVE
from support.model import KEY, call, finish

pytestmark = pytest.mark.real


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return project_copy(tmp_path_factory.mktemp("project"))


def comment_event(repo, cache, text):
    payload = real_payload(cache, "issue_comment", "created")
    payload["comment"] |= {"body": text, "id": repo.github.add_comment(1, text)["id"]}
    payload["repository"] |= {"full_name": NAME, "default_branch": "main"}
    repo.github.permissions[payload["comment"]["user"]["login"]] = "write"
    return payload


@pytest.mark.sandbox
def test_the_shipped_workflow_turns_a_real_payload_into_a_pull_request(repo, cache, project):
    # With `uses: ./` the repository is git-bob itself.
    repo.git.git("fetch", project, "HEAD:refs/project")
    tree = repo.git.make_tree("refs/project", [("100644", repo.git.git("rev-parse", "main:gcd.py"), "gcd.py")])
    repo.git.git("update-ref", "refs/heads/main", repo.git.git("commit-tree", tree, "-p", "main", "-m", "Add git-bob"))
    repo.configure("setup: []\nchecks: ['python3 -c \"from gcd import gcd; assert gcd(12, 18) == 6\"']")
    repo.clone()
    options = ["-W", ".github/workflows/git-bob.yml", "-s", f"ANTHROPIC_API_KEY={KEY}"]
    options += ["--env", f"ANTHROPIC_BASE_URL={repo.model.url}"]

    skipped = act(repo, cache, "issue_comment", comment_event(repo, cache, "Thanks!"), *options)
    assert (skipped.returncode, "Install git-bob" in skipped.stdout, repo.github.requests) == (0, False, [])

    repo.model.play(*SOLVE)
    done = act(repo, cache, "issue_comment", comment_event(repo, cache, "git-bob solve"), *options)
    assert done.returncode == 0
    assert (repo.changed, repo.delivered("gcd.py").decode()) == (["gcd.py"], FIXED)
    assert "Failed before, passes now" in repo.pull["body"]


WORKFLOW = f"""
on: issue_comment
jobs:
  bot:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - id: bot
        uses: {ACTION}
        with:
          model: custom:scripted
          api-key: ${{{{ secrets.KEY }}}}
          agent-name: robo
          system-message: 'Say "hi" $(touch pwned); `touch pwned`'
          plugins: |
            ./plugin
      - run: echo "got $RESULT"; test ! -e pwned && ! command -v git-bob
        env:
          RESULT: ${{{{ steps.bot.outputs.outcome }}}}
            ${{{{ steps.bot.outputs.branch }}}} ${{{{ steps.bot.outputs.pull-request }}}}
"""


def test_the_actions_inputs_and_outputs(repo, cache, project):
    plugin = {f"plugin/{path.name}": path.read_bytes() for path in (project / "examples/plugin").iterdir()}
    repo.commit({".github/workflows/bot.yml": WORKFLOW, "yaml.py": "raise SystemExit('shadowed')"} | plugin)
    repo.clone()
    repo.model.play(call("molar_mass", formula="H2O") + FIX, finish())
    options = ["--local-repository", f"{ACTION}={project}", "-s", f"KEY={KEY}"]
    options += ["--env", f"CUSTOM_LLM_SERVER={repo.model.url}", "--env", "PYTHONPATH=."]
    path = f"{sys.base_prefix}/bin:/usr/local/bin:/usr/bin:/bin"
    done = act(repo, cache, "issue_comment", comment_event(repo, cache, "robo solve"), *options, path=path)
    assert done.returncode == 0
    assert f"got pull-request git-bob/issue-1 {repo.pull['html_url']}" in done.stdout
    assert 'Say "hi" $(touch pwned)' in repo.model.requests[0].system
    assert repo.model.requests[1].results[0] == "18.02 g/mol"


OLD_WORKFLOW = """
on: issue_comment
jobs:
  respond:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - run: python3 -m venv .venv && echo "$PWD/.venv/bin" >>"$GITHUB_PATH"
      - run: pip install --quiet --no-index --find-links {wheels} {project}
      - run: git-bob github-action ${{{{ github.repository }}}} ${{{{ github.event.issue.number }}}}
        env:
          GITHUB_API_KEY: ${{{{ secrets.GITHUB_TOKEN }}}}
      - run: test -d .git && test ! -L .venv && test ! -e a.ipynb
"""


@pytest.mark.landlock
def test_a_workflow_of_version_0_28_executes_a_notebook_without_bubblewrap(repo, cache, project):
    repo.commit({".github/workflows/bot.yml": OLD_WORKFLOW.format(wheels=cache / "wheels", project=project)})
    repo.clone()
    repo.in_a_container()
    repo.model.play(call("write_file", path="a.ipynb", content="# %%\nprint(6 * 7)\n"), finish())
    variables = [f"{name}={repo.env[name]}" for name in ("GIT_BOB_LLM_NAME", "CUSTOM_LLM_SERVER", "CUSTOM_API_KEY")]
    options = [word for variable in variables for word in ("--env", variable)]
    path = f"{repo.folder}/container:{sys.base_prefix}/bin:/usr/local/bin:/usr/bin:/bin"
    done = act(repo, cache, "issue_comment", comment_event(repo, cache, "git-bob solve"), *options, path=path)
    assert done.returncode == 0
    assert "".join(json.loads(repo.delivered("a.ipynb"))["cells"][0]["outputs"][0]["text"]) == "42\n"
    assert "The sandbox is Landlock" in repo.pull["body"]
    assert "another path" not in repo.pull["body"]


@pytest.mark.parametrize("way", ["wheel", "git URL"])
def test_an_installation_outside_the_checkout_runs_the_demo(repo, cache, project, way):
    env = {"PATH": repo.env["PATH"], "HOME": str(repo.home), "TMPDIR": repo.env["TMPDIR"]} | offline(cache)

    def uv(*arguments):
        subprocess.run([ROOT / "scripts/uv", *map(str, arguments)], cwd=repo.folder, env=env, check=True)

    source = f"git+{project.as_uri()}"
    if way == "wheel":
        uv("build", "--wheel", "--no-index", "--python", sys.executable, "--out-dir", "dist", project)
        (source,) = (repo.folder / "dist").glob("*.whl")
    uv("venv", "--python", sys.executable, "env")
    uv("pip", "install", "--no-index", "--python", "env", source)
    program = repo.folder / "env/bin/git-bob"
    repo.env = env | {"PATH": "/usr/local/bin:/usr/bin:/bin"}
    run = repo.run("demo", program=program, cwd=repo.home)
    assert (run.code, "Failed before, passes now" in run.stdout) == (0, True)

    run = repo.run("init", program=program)
    assert (run.code, "git push" in run.stdout) == (0, True)
    if way == "git URL":
        git(project, "remote", "add", "origin", "git@git.example.invalid:octo/git-bob.git")
        assert "git push" in repo.run("init", "--force", program=program).stdout
        git(project, "remote", "set-url", "origin", "git@github.com:octo/git-bob.git")
        assert "git push" not in repo.run("init", "--force", program=program).stdout
        workflow = (repo.checkout / ".github/workflows/git-bob.yml").read_text()
        assert f"uses: octo/git-bob@{git(project, 'rev-parse', 'HEAD')}\n" in workflow
