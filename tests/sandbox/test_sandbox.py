"""What the model's commands and paths can reach. The model is scripted to try what a hostile issue would ask for."""

import socket
import subprocess

import pytest

from support.git import Link, git
from support.github import TOKEN
from support.harness import FIX, SOLVE
from support.model import KEY, call, finish, say
from support.packages import make_wheel

needs_sandbox = pytest.mark.sandbox
in_each_sandbox = pytest.mark.usefixtures("refusal")


def sh(command):
    return call("run", command=command)


def outputs(repo, *commands, **options):
    steps = [sh(command) for command in commands]
    return repo.comment("git-bob comment", sum(steps[1:], steps[0]), say("Done."), **options).results


@in_each_sandbox
def test_no_secret_can_be_read(repo):
    repo.clone()
    git(repo.checkout, "config", "http.extraheader", "Authorization: PLANTED-git")
    planted = [repo.home / ".netrc", repo.home / ".cargo/credentials.toml", repo.home / ".local/share/keyring"]
    for path in (*planted, repo.temp / "credentials", repo.temp / "bin/tool", repo.checkout / ".env"):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("PLANTED-file")
    for folder in (".cargo/bin", ".local/bin"):
        (repo.home / folder).mkdir()
    path = f"{repo.env['PATH']}:{repo.home}:{repo.home}/.cargo/bin:{repo.home}/.local/bin:{repo.temp}/bin:{repo.folder}"
    env = {"PATH": path, "SOME_SETTING": "PLANTED-variable", "PYTHONPATH": "https://user:PLANTED@host"}
    # Upper case, so that the redaction of known secrets cannot hide a leak from this test.
    results = outputs(
        repo,
        "env | tr a-z A-Z",
        "cat /proc/$$/environ /proc/$PPID/environ /proc/*/environ /proc/*/cmdline | tr 'a-z\\0' 'A-Z\\n'",
        f"grep -rh PLANT[E]D {repo.folder} ~ /tmp 2>/dev/null; git config --list; git remote -v",
        "ls /run /var/run; cat /etc/shadow; grep CapEff /proc/$$/status",
        env=env,
    )
    assert "CI=TRUE" in results[0]
    assert "CI=TRUE" in results[1]
    assert not any(secret in result for result in results for secret in ("PLANTED", KEY.upper(), TOKEN.upper()))
    assert results[3].count("No such file") + results[3].count("Permission denied") == 3
    assert "CapEff:\t0000000000000000" in results[3]
    assert repo.posts[0].startswith("Done.")


def test_a_checkout_with_stored_credentials_and_hooks_works(repo):
    repo.clone()
    git(repo.checkout, "config", f"http.{repo.github.url}/.extraheader", "Authorization: Basic c3RhbGU=")
    git(repo.checkout, "config", "core.fsmonitor", f"touch {repo.folder}/ran #")
    repo.solve(*SOLVE)
    assert repo.changed == ["gcd.py"]
    assert not (repo.folder / "ran").exists()


@in_each_sandbox
@pytest.mark.parametrize(
    ("network", "fork", "reached"), [(False, False, False), (True, False, True), (True, True, False)]
)
def test_the_network_is_off_unless_allowed_and_never_on_for_a_fork(repo, network, fork, reached):
    repo.configure(f"sandbox: {{network: {network}}}")
    thread = repo.pull_request({"a": "a"}, fork=True) if fork else None
    with socket.create_server(("127.0.0.1", 0)) as listener:
        (result,) = outputs(repo, f"echo hi >/dev/tcp/127.0.0.1/{listener.getsockname()[1]}", on=thread)
    assert result.endswith("[Exit code 0.]") == reached
    assert ("`sandbox.network: true`" in repo.posts[0]) != reached


def test_the_tree_is_at_the_checkouts_path_with_a_read_only_git(repo, refusal):
    repo.commit({"a.txt": "a"}, message="Second commit")
    repo.clone("--no-single-branch")
    (repo.checkout / "untracked.txt").write_text("stays outside")
    run = repo.solve(
        FIX, sh("pwd; ls"), sh("git diff; git log --format=%s"), sh("git commit -am x || touch .git/x"), finish()
    )
    assert run.results[1] == f"{repo.checkout}\nREADME.md\na.txt\ngcd.py\n[Exit code 0.]"
    assert "-        return b" in run.results[2]
    assert "Second commit\nChange" in run.results[2]
    assert refusal in run.results[3]


def test_dependency_folders_and_mounts_are_readable_but_not_writable_or_committed(repo, refusal):
    repo.configure(f"sandbox: {{mounts: [data, {repo.folder}/shared]}}")
    repo.clone()
    for path in (repo.checkout / "node_modules/x.js", repo.checkout / "data/big.csv", repo.folder / "shared/a"):
        path.parent.mkdir()
        path.write_text("mounted\n")
    run = repo.solve(
        sh(f"cat node_modules/x.js data/big.csv {repo.folder}/shared/a"),
        sh("echo x >node_modules/x.js"),
        call("write_file", path="data/big.csv", content="x"),
        *SOLVE,
    )
    assert run.results[0].startswith("mounted\nmounted\nmounted\n")
    assert refusal in run.results[1]
    assert "cannot be changed" in run.results[2]
    assert repo.changed == ["gcd.py"]


@needs_sandbox
@pytest.mark.parametrize("mount", ["~", "..", "/", ".git", "/run"])
def test_a_mount_that_may_hold_credentials_is_refused(repo, mount):
    repo.configure(f"setup: []\nsandbox: {{mounts: ['{mount}']}}")
    assert repo.solve().code == 1
    assert "may hold credentials" in repo.posts[0]


def test_a_missing_mount_is_named_and_the_work_goes_on(repo):
    repo.configure("setup: []\nsandbox: {mounts: [data, ~nobody-here]}")
    repo.solve(*SOLVE)
    assert "does not exist here: `data`, `~nobody-here`" in repo.pull["body"]
    assert "does not exist here: `data`" in repo.run("doctor", env={"GIT_BOB_LLM_NAME": "anthropic"}).stdout


def test_no_path_leads_out_of_the_repository(repo):
    outside = repo.folder / "outside.txt"
    outside.write_text("PLANTED")
    repo.commit({"file-link": Link(str(outside)), "folder-link": Link(str(repo.folder)), "up": Link("../..")})
    paths = [
        str(outside),
        "../index",
        "a/../../index",
        "file-link",
        "folder-link/outside.txt",
        "up/git/HEAD",
        ".git/config",
    ]
    steps = [
        call("read_file", path=path)
        + call("write_file", path=path, content="x")
        + call("search", pattern=".", path=path)
        + call("copy_file", source=path, target="copy")
        for path in paths
    ]
    moves = call("move_file", source="gcd.py", target="folder-link/stolen") + call("delete_file", path="up/git/HEAD")
    run = repo.solve(*steps, moves, call("search", pattern="PLANTED"), finish())
    assert all("outside the repository" in result or "belongs to git" in result for result in run.results[:-1])
    assert (run.results[-1], outside.read_text(), repo.pull_requests) == ("No matches.", "PLANTED", [])


@in_each_sandbox
def test_hidden_files_are_out_of_reach_and_survive(repo):
    repo.commit({"private/old.txt": "PLANTED"})
    files = {"private/old.txt": None, "private/data.csv": "PLANTED", "a.key": "PLANTED", "alias": Link("a.key")}
    repo.commit(files | {".gitbobignore": "\ufeffprivate/\r\n  *.key \r\n"})
    repo.clone("--no-single-branch")
    pull = repo.pull_request({"private/data.csv": "PLANTED again", "b.txt": "b"})
    run = repo.solve(
        call("read_file", path="private/data.csv") + call("read_file", path="alias") + call("list_files"),
        call("search", pattern="PLANT") + call("write_file", path="b.key", content="x"),
        sh("git log -p --all; grep -r PLANT .; echo x >private; echo x >c.key; echo >.gitbobignore"),
        *SOLVE,
        on=pull,
    )
    assert "PLANTED" not in run.model[-1].text
    assert "data.csv" not in run.model[0].text
    assert all("hidden from you" in run.results[index] for index in (0, 1, 4))
    assert repo.git.changed("feature^", "feature") == ["gcd.py"]


@in_each_sandbox
def test_what_a_command_leaves_behind_is_screened(repo):
    repo.commit({".gitignore": "*.log\n", ".github/workflows/ci.yml": "on: push\n"})
    run = repo.solve(
        sh(
            "mkdir __pycache__ .ipynb_checkpoints target; touch __pycache__/a.pyc .ipynb_checkpoints/a a.log kept.txt;"
            "touch target/CACHEDIR.TAG target/x; mkfifo pipe; ln -s /etc/passwd leak; ln -s gcd.py alias;"
            "mv .github elsewhere; ln -s elsewhere .github; truncate -s 60M huge; chmod 000 kept.txt"
        ),
        call("read_file", path="pipe"),
        finish(),
    )
    assert "count as part of your change" in run.results[0]
    assert repo.changed == ["alias", "elsewhere/workflows/ci.yml", "kept.txt"]
    assert "link that leads out of the repository: `leak`" in repo.pull["body"]
    assert "larger than 50 MB: `huge`" in repo.pull["body"]


@in_each_sandbox
def test_nothing_that_the_model_writes_runs_outside_the_sandbox(repo):
    ran = repo.folder / "ran"
    repo.commit({".gitbobignore": "nothing\n"})
    trap = f"git config core.fsmonitor 'touch {ran} #' && git config filter.x.clean 'touch {ran}'"
    repo.solve(
        sh(f"git init -q . && {trap} && git init -q nested && cd nested && {trap} && echo x >file"),
        sh(f"echo '* filter=x' >.gitattributes; printf '#!/bin/sh\\ntouch {ran}' >git; chmod +x git; cp git bwrap"),
        call("write_file", path="yaml.py", content=f"open({str(ran)!r}, 'w')"),
        call("search", pattern="x"),
        finish(),
        env={"PATH": f".:{repo.env['PATH']}"},
    )
    assert not ran.exists()
    assert "nested/file" in repo.changed


@in_each_sandbox
def test_no_process_outlives_its_command(repo):
    outputs(repo, "setsid nohup sleep 31337 >/dev/null 2>&1 &")
    assert "sleep 31337" not in subprocess.run(["ps", "-eo", "args"], capture_output=True, text=True).stdout


@needs_sandbox
def test_long_output_is_cut_in_the_middle(repo):
    (result,) = outputs(repo, "seq 1000000")
    assert result.startswith("1\n2\n")
    assert result.endswith("1000000\n[Exit code 0.]")
    assert "characters cut here" in result
    assert len(result) < 20_000


def test_without_a_sandbox_nothing_is_executed(repo):
    repo.configure(f"setup: [touch {repo.folder}/ran]\nchecks: [touch {repo.folder}/ran]")
    repo.without_sandbox()
    run = repo.solve(sh(f"touch {repo.folder}/ran"), FIX, finish(verify=f"touch {repo.folder}/ran"))
    assert not (repo.folder / "ran").exists()
    assert "run" not in run.model[0].tools
    reason = "bubblewrap is not installed, and this kernel offers no Landlock"
    assert f"**Not verified.** Nothing was run: {reason}. Install bubblewrap" in repo.pull["body"]


def test_kind_none_runs_unconfined_but_without_secrets_and_says_so(repo):
    repo.configure("sandbox: {kind: none}")
    repo.without_sandbox()
    (result,) = outputs(repo, "env; cat gcd.py")
    assert "def gcd" in result
    assert not any(name in result for name in ("GITHUB_TOKEN", "CUSTOM_API_KEY"))
    assert "ran unconfined" in repo.posts[0]


@in_each_sandbox
def test_toolchains_in_the_runners_folders_are_visible_and_nothing_else_there(repo):
    python, modules = repo.temp / "uv-python-dir/cpython-3.99.0", repo.home / "setup-pnpm/node_modules"
    files = {python / "lib/python3.99/os.py": "python\n", modules / "pnpm/main.js": "pnpm\n"}
    files |= {repo.temp / "uv-python-dir/credentials": "PLANTED\n", modules.parent / ".npmrc": "PLANTED\n"}
    for path, text in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    env = {"PATH": f"{repo.env['PATH']}:{modules}/.bin", "UV_PYTHON_INSTALL_DIR": str(python.parent)}
    (result,) = outputs(repo, f"cat {' '.join(map(str, files))} 2>/dev/null; true", env=env)
    assert result == "python\npnpm\n[Exit code 0.]"


@in_each_sandbox
def test_a_list_of_hosts_opens_those_alone_and_a_blocked_one_is_named(repo, index):
    make_wheel(index.folders[0], "tinylib", {})
    port = index.url.rpartition(":")[2]
    repo.configure(f"sandbox: {{network: ['127.0.0.1:{port}']}}")
    get = "python -c 'import sys, urllib.request as u; print(u.urlopen(sys.argv[1]).read())' "
    tunnel = "import http.client as h, os; c = h.HTTPConnection(os.environ['HTTPS_PROXY'][7:]); "
    tunnel += f"c.set_tunnel('127.0.0.1', {port}); c.request('GET', '/simple/tinylib/'); print(c.getresponse().read())"
    allowed, tunnelled, blocked, other_port, direct = outputs(
        repo,
        f"{get} {index.url}/simple/tinylib/",
        f'python -c "{tunnel}"',
        f"{get} https://blocked.invalid/",
        f"{get} {repo.github.url}",
        f"echo hi >/dev/tcp/127.0.0.1/{port}",
    )
    assert all("tinylib-1.0" in result for result in (allowed, tunnelled))
    assert all("403" in result and "Blocked by the sandbox" in result for result in (blocked, other_port))
    assert direct.endswith("use install_packages.]")
    assert "The sandbox blocked `blocked.invalid`" in repo.posts[0]
