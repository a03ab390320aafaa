"""Set-up, missing dependencies, and packages that the model asks for."""

import io
import json
import shutil
import socket
import tarfile
import venv

import pytest

from support.git import Submodule
from support.harness import BUGGY, FIX, SOLVE, TEST
from support.model import call, finish, say
from support.packages import make_wheel

pytestmark = pytest.mark.sandbox


def sh(command):
    return call("run", command=command)


def publish(index, name="tinylib", version="1.0", **options):
    make_wheel(index.folders[0], name, {f"{name}.py": f"VERSION = {version!r}\n"}, version, **options)


def test_setup_runs_once_with_the_network_and_without_secrets_and_its_results_are_read_only(repo, index):
    publish(index)
    commands = ["pip install tinylib", "mkdir made; env | tr a-z A-Z >made/env; echo once >>made/count"]
    repo.configure(json.dumps({"setup": commands, "checks": ["python -c 'import tinylib' && test -e made/env"]}))
    run = repo.solve(sh("cat made/count made/env"), sh("echo x >made/count; touch $VIRTUAL_ENV/x"), *SOLVE)
    assert run.results[0].count("once") == 1
    assert not any(secret in run.results[0] for secret in ("MODEL-KEY", "WORKFLOWTOKEN"))
    assert run.results[1].count("Read-only file system") == 2
    assert (repo.changed, repo.pull["draft"]) == (["gcd.py"], False)


def test_on_a_fork_setup_runs_on_the_base(repo):
    repo.commit({"setup.sh": "echo trusted >origin", ".git-bob.yml": "setup: [sh setup.sh]"})
    pull = repo.pull_request({"setup.sh": "echo planted >origin"}, fork=True)
    run = repo.comment("git-bob comment", sh("cat origin"), say("Done."), on=pull)
    assert run.results == ["trusted\n[Exit code 0.]"]


def test_a_failing_setup_is_told_to_the_model_and_to_people(repo):
    repo.configure("setup: ['echo no compiler; exit 1']")
    run = repo.solve(*SOLVE)
    assert "failed:\nno compiler" in run.results[0]
    assert "failed. Check `setup` in `.git-bob.yml`. It said: `no compiler`" in repo.pull["body"]


@pytest.mark.parametrize(
    "files",
    [
        {"requirements.txt": "\ufeff# needs\r\ntinylib==1.0  # pinned\r\n"},
        {
            "pyproject.toml": '[project]\nname = "w"\ndependencies = []\n[dependency-groups]\ntest = ["tinylib"]\n',
            "uv.lock": '[[package]]\nname = "tinylib"\nversion = "1.0"\nsource = { registry = "x" }\n',
        },
    ],
    ids=["requirements", "lock"],
)
def test_missing_dependencies_are_installed_at_their_pinned_versions(repo, index, files):
    publish(index)
    publish(index, version="2.0")
    repo.commit(files | {"test_lib.py": "import tinylib\n\ndef test_it():\n    assert tinylib.VERSION == '1.0'\n"})
    repo.solve(*SOLVE)
    assert "| ✅ passed (1) | ✅ passed (1) |" in repo.pull["body"]


def test_a_pytest_that_rejects_a_plugin_gives_way_to_the_one_before(repo, index):
    """With stand-ins for both versions of pytest."""
    for version, said in (("98.1", "It runs."), ("99.0", "PluginValidationError")):
        files = {"pytest/__init__.py": "", "pytest/__main__.py": f"print({said!r})"}
        make_wheel(index.folders[0], "pytest", files, version)
    make_wheel(index.folders[0], "pytest-old", {"pytest_old.py": ""})
    repo.commit({"requirements.txt": "pytest>=98\npytest-old\n", "test_a.py": ""})
    run = repo.solve(call("run", command="python3 -m pytest"), finish())
    assert run.results[0].startswith("It runs.")


def test_nothing_is_installed_where_nothing_is_missing(repo, index):
    repo.commit({"requirements.txt": "pytest>=7\nabsent; python_version < '3'\n"})
    run = repo.solve(sh("python3 -c 'import pytest'"), *SOLVE)
    assert "Set-up" not in run.log
    assert (run.results[0], repo.changed) == ("[Exit code 0.]", ["gcd.py"])

    repo.commit({"requirements.txt": "pytest>=7\nabsent\n"})
    run = repo.solve(sh("true"), finish(), on=repo.github.add_issue("Again", ""))
    assert "Set-up" in run.log


@pytest.mark.skipif(not shutil.which("npm"), reason="needs npm")
def test_node_dependencies_are_installed(repo):
    package = {"dependencies": {"helper": "file:vendor/helper"}, "scripts": {"test": "node -e \"require('helper')\""}}
    helper = {"vendor/helper/package.json": '{"name": "helper", "version": "1.0.0"}', "vendor/helper/index.js": ""}
    repo.commit({"package.json": json.dumps(package)} | helper)
    repo.solve(*SOLVE, env={"NPM_CONFIG_REGISTRY": "http://127.0.0.1:9"})
    assert "| `npm test` | ✅ passed | ✅ passed |" in repo.pull["body"]
    assert repo.changed == ["gcd.py"]


def test_install_packages_serves_commands_and_checks_and_is_reported(repo, index):
    publish(index, requires=["helper"])
    publish(index, "helper")
    uses = "python -c 'import tinylib, helper, pytest'"
    trap = call("write_file", path="pip.py", content="raise SystemExit('shadowed')") + call(
        "write_file", path="tinylib/setup.py", content=""
    )
    run = repo.solve(
        trap, call("install_packages", names=["tinylib"]), sh(f"rm -r pip.py tinylib; {uses}"), FIX, finish(verify=uses)
    )
    assert run.results[2:4] == ["Installed helper-1.0 tinylib-1.0.", "[Exit code 0.]"]
    assert "Installed for this run only: `helper-1.0`, `tinylib-1.0`" in repo.pull["body"]
    assert not repo.pull["draft"]


def test_install_packages_takes_only_names_and_only_wheels(repo, index):
    publish(index)
    with tarfile.open(index.folders[0] / "sourceonly-1.0.tar.gz", "w:gz") as archive:
        archive.addfile(tarfile.TarInfo("sourceonly-1.0/setup.py"), io.BytesIO())
    names = [
        "--index-url=x",
        "-e.",
        "./local",
        "a @ http://127.0.0.1:9/a.whl",
        "git+http://127.0.0.1:9/a",
        "a.whl",
        "a;b",
        "a\n",
    ]
    steps = [call("install_packages", names=[name]) for name in [*names, "sourceonly"]]
    run = repo.comment("git-bob comment", sum(steps[1:], steps[0]), say("Done."))
    assert all("is not a package name" in result for result in run.results[:-1])
    assert "Only packages that have wheels" in run.results[-1]


def test_an_installed_wheel_runs_no_code_while_the_network_is_up(repo, index):
    publish(index)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        hook = f"import socket; socket.socket().connect_ex({listener.getsockname()!r})\n"
        make_wheel(index.folders[0], "sneaky", {"sneaky.pth": hook})
        steps = [call("install_packages", names=[name]) for name in ("sneaky", "tinylib")]
        run = repo.comment("git-bob comment", *steps, say("Done."))
        assert run.results == ["Installed sneaky-1.0.", "Installed tinylib-1.0."]
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_a_check_may_build_on_in_what_setup_made(repo):
    repo.configure("setup: ['mkdir build; echo 1 >build/config']\nchecks: ['cp build/config build/out']")
    repo.solve(*SOLVE)
    assert (repo.pull["draft"], repo.changed) == (False, ["gcd.py"])


def test_what_setup_has_downloaded_serves_both_sides_and_is_named(repo, index):
    publish(index)
    repo.configure(json.dumps({"setup": ["pip download -d data tinylib"], "checks": ["test -e data/*.whl"]}))
    repo.solve(*SOLVE)
    assert "| ✅ passed | ✅ passed |" in repo.pull["body"]
    assert "Set-up made `data` before the change" in repo.pull["body"]


def test_a_venv_in_the_checkout_is_used_without_being_activated(repo):
    repo.clone()
    venv.create(repo.checkout / ".venv", symlinks=True)
    (next(repo.checkout.glob(".venv/lib/*/site-packages")) / "earlier.py").write_text("")
    assert repo.comment("git-bob comment", sh("python -c 'import earlier'"), say("Done.")).results == ["[Exit code 0.]"]


def test_vite_can_write_its_scratch_folders_in_a_lent_node_modules(repo):
    repo.clone()
    (repo.checkout / "node_modules/vite").mkdir(parents=True)
    run = repo.comment(
        "git-bob comment", sh("touch node_modules/.vite-temp/x && ! touch node_modules/vite/x"), say("Yes.")
    )
    assert run.results[0].endswith("[Exit code 0.]")
    assert [path.name for path in (repo.checkout / "node_modules").iterdir()] == ["vite"]


def test_a_submodule_that_is_checked_out_can_be_read(repo):
    repo.commit({"lib": Submodule("1" * 40)})
    repo.clone()
    for name, text in ((".git", "gitdir: ../.git/modules/lib"), ("a.txt", "lent\n")):
        (repo.checkout / "lib" / name).write_text(text)
    run = repo.solve(sh("cat lib/a.txt"), *SOLVE)
    assert (run.results[0], repo.changed) == ("lent\n[Exit code 0.]", ["gcd.py"])


def test_a_mount_with_tracked_files_lends_only_the_others(repo):
    repo.commit({"data/README.md": "old\n", ".git-bob.yml": "sandbox: {mounts: [data]}"})
    repo.clone()
    (repo.checkout / "data/big.csv").write_text("lent\n")
    run = repo.solve(sh("cat data/big.csv; echo new | tee data/README.md >data/new.py"), finish())
    assert (run.results[0][:5], repo.changed) == ("lent\n", ["data/README.md", "data/new.py"])


@pytest.mark.parametrize(
    ("kind", "editable"), [("none", "-e"), pytest.param("bubblewrap", "", marks=pytest.mark.sandbox)]
)
def test_checks_import_the_change_and_not_what_was_installed_from_a_subfolder(repo, kind, editable):
    install = f"pip install --no-index --no-build-isolation {editable} './my lib'"
    repo.commit(
        {
            "my lib/src/widgets/__init__.py": BUGGY,
            "my lib/pyproject.toml": '[project]\nname = "w"\nversion = "1"\n',
            "tests/test_gcd.py": TEST.replace("from gcd", "from widgets"),
            ".git-bob.yml": f"sandbox: {{kind: {kind}}}\nsetup:\n  - {install}",
        }
    )
    fix = call("edit_file", path="my lib/src/widgets/__init__.py", old="        return b\n", new="")
    repo.solve(fix, finish(verify="pytest -q"))
    assert "Failed before, passes now" in repo.pull["body"]


def test_an_isolated_build_does_not_see_the_machines_packages(repo, index):
    backend = "import importlib.util as u\nraise SystemExit(f'pytest is {u.find_spec(\"pytest\")}')\n"
    system = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
    repo.commit({"pyproject.toml": system, "backend.py": backend})
    assert "pytest is None" in repo.solve(*SOLVE).log


def test_a_release_that_setup_installs_does_not_take_the_trees_place(branch, index):
    make_wheel(index.folders[0], "calc", {"calc/__init__.py": "VALUE = 1\n"})
    base = {
        "pyproject.toml": '[project]\nname = "calc"\n',
        "src/calc/__init__.py": "VALUE = 1\n",
        "test_calc.py": "import calc\n\n\ndef test_value():\n    assert calc.VALUE == 1\n",
        ".git-bob.yml": "setup: [pip install calc]",
    }
    assert branch.prove(base, {"src/calc/__init__.py": "VALUE = 2\n"})["verdict"] == "fails"
