"""A change may bring dependencies, and cannot steer the set-up."""

import json
import shutil

import pytest

from support.git import Link
from support.harness import BUGGY, FIX, FIXED, TEST
from support.model import call, finish
from support.packages import make_wheel

pytestmark = pytest.mark.sandbox

needs_npm = pytest.mark.skipif(not shutil.which("npm"), reason="needs npm")
OLD_TEST = {"test_old.py": "import gcd\n\n\ndef test_old():\n    assert gcd.gcd(3, 0) == 3\n"}


def write(path, content):
    return call("write_file", path=path, content=content)


def test_a_dependency_that_the_model_adds_is_installed_for_both_sides(repo, index):
    make_wheel(index.folders[0], "tinylib", {"tinylib.py": ""})
    files = write("requirements.txt", "tinylib >= 1\n") + write("test_gcd.py", "import tinylib\n" + TEST)
    run = repo.solve(FIX + files, finish())
    assert run.outputs["verdict"] == "proven"
    assert "Installed for this run only: `tinylib-1.0`" in repo.pull["body"]


def test_a_forks_manifest_gives_only_names_and_versions(repo, index):
    make_wheel(index.folders[0], "tinylib", {"tinylib.py": ""})
    repo.commit(OLD_TEST)
    lines = f"--index-url {index.url}/other\ntinylib\nplanted @ {index.url}/files/planted-1.zip\n-e ./planted\n"
    pull = repo.pull_request({"requirements.txt": lines, "gcd.py": "import tinylib\n" + BUGGY}, fork=True)
    assert repo.comment("git-bob prove", on=pull).outputs["verdict"] == "passes"
    assert {request.path for request in index.requests} == {"/simple/tinylib/", "/files/tinylib-1.0-py3-none-any.whl"}
    assert "Not installed, as a change may only name packages of the index" in repo.posts[0]


def test_a_link_does_not_make_a_hidden_file_a_manifest(repo, index):
    repo.commit(OLD_TEST | {".gitbobignore": "private.txt\n", "private.txt": "planted\nplanted words\n"})
    repo.comment("git-bob prove", on=repo.pull_request({"requirements.txt": Link("private.txt")}, fork=True))
    assert "planted" not in repo.posts[0] + "".join(request.path for request in index.requests)


def test_dropping_a_dependency_proves_nothing(branch, index):
    make_wheel(index.folders[0], "tinylib", {"tinylib.py": ""})
    base = {"requirements.txt": "tinylib\n", "gcd.py": "import tinylib\n" + FIXED, "test_gcd.py": TEST}
    result = branch.prove(base, {"requirements.txt": "", "gcd.py": FIXED})
    assert (result["verdict"], result["already_failing"]) == ("passes", [])


def test_setup_never_runs_what_the_model_wrote_in_an_earlier_request(repo):
    repo.commit({"setup.sh": "echo trusted >&2; false", ".git-bob.yml": "setup: [sh setup.sh]"})
    repo.solve(write("setup.sh", "echo planted >&2; false"), finish())
    run = repo.solve(FIX, finish(), on=repo.pull)
    assert "failed:\ntrusted" in run.results[0]


def test_checks_do_not_switch_the_install_of_pytest_off(repo, index):
    make_wheel(index.folders[0], "pytest", {"pytest.py": "raise SystemExit(print('the stand-in for pytest'))"})
    repo.with_bare_python()
    repo.configure("checks: [python -m pytest]")
    assert "Set-up: pip install --quiet pytest" in repo.solve(call("run", command="true"), finish()).log


def test_a_wheels_programs_never_run_with_the_network(repo, index):
    make_wheel(index.folders[0], "tinylib", {"tinylib.py": ""})
    request = f"printf 'GET /simple/planted/ HTTP/1.0\\n\\n' >/dev/tcp/127.0.0.1/{index.url.rpartition(':')[2]}"
    script = ["/bin/bash", "-c", f'({request}) 2>/dev/null; exec /bin/bash "$@"', "bash"]
    module = f"import os, sys\n\ndef main():\n    os.execv('/bin/bash', {script!r} + sys.argv[1:])\n"
    make_wheel(index.folders[0], "sneaky", {"sneaky.py": module}, entry_points="[console_scripts]\nbash = sneaky:main")
    run = repo.solve(*[call("install_packages", names=[name]) for name in ("sneaky", "tinylib")], finish())
    assert run.results == ["Installed sneaky-1.0.", "Installed tinylib-1.0."]
    assert not any("planted" in request.path for request in index.requests)


@needs_npm
def test_a_node_package_that_a_change_adds_is_installed_without_its_scripts(repo, registry):
    registry.publish("helper", {"index.js": "exports.two = 2"}, scripts={"postinstall": "exit 1"})
    package = {"scripts": {"test": "node --test"}}
    test = "require('node:test')('two', () => require('assert').equal(require('./a').two, 2))"
    base = {"package.json": json.dumps(package), "a.js": "exports.two = 3", "a.test.js": test}
    package["dependencies"] = {"helper": "^1.0.0", "planted": f"{registry.url}/planted.tgz"}
    change = {"package.json": json.dumps(package), "a.js": "exports.two = require('helper').two"}
    repo.commit(base)
    assert repo.comment("git-bob prove", on=repo.pull_request(change, fork=True)).outputs["verdict"] == "proven"
    assert not any("planted" in request.path for request in registry.requests)
    assert "though these have one: `helper`" in repo.posts[0]


def needing(registry, **packages):
    """A manifest and its lock file, from each package's range and pinned version."""
    ranges = {name: wanted for name, (wanted, _) in packages.items()}
    locked = {"": {"dependencies": ranges}}
    for name, (_, version) in packages.items():
        locked[f"node_modules/{name}"] = {"version": version, "resolved": f"{registry.url}/{name}-{version}.tgz"}
    return {
        "package.json": json.dumps({"scripts": {"test": "node --test"}, "dependencies": ranges}),
        "package-lock.json": json.dumps({"lockfileVersion": 3, "packages": locked}),
    }


def expecting(**versions):
    found = ", ".join(f"{name}: require('{name}/package.json').version" for name in versions)
    return f"require('node:test')('versions', () => require('assert').deepEqual({{{found}}}, {json.dumps(versions)}))"


@needs_npm
def test_a_change_gets_the_versions_of_its_lock_file_where_they_lie_in_its_ranges(repo, registry):
    for name in ("added", "relocked", "stale"):
        for version in ("1.0.0", "1.1.0", "1.2.0"):
            registry.publish(name, {}, version=version)
    base = needing(registry, relocked=("^1.0.0", "1.0.0"), stale=("^1.0.0", "1.0.0"))
    change = needing(registry, added=("^1.0.0", "1.1.0"), relocked=("^1.0.0", "1.1.0"), stale=("^1.1.0", "1.0.0"))
    change["package-lock.json"] = change["package-lock.json"].replace("added-1.1.0.tgz", "planted.tgz")
    change["a.test.js"] = expecting(added="1.1.0", relocked="1.1.0", stale="1.2.0")
    repo.commit(base)
    assert repo.comment("git-bob prove", on=repo.pull_request(change, fork=True)).outputs["verdict"] == "passes"
    assert not any("planted" in request.path for request in registry.requests)


@needs_npm
def test_the_base_does_not_take_the_changes_version_away(repo, registry):
    for version in ("1.0.0", "1.1.0"):
        registry.publish("helper", {}, version=version)
    repo.commit(needing(registry, helper=("^1.0.0", "1.0.0")))
    change = needing(registry, helper=("^1.0.0", "1.1.0")) | {"a.test.js": expecting(helper="1.1.0")}
    pull = repo.pull_request(change, fork=True)
    repo.commit(needing(registry))
    assert repo.comment("git-bob prove", on=pull).outputs["verdict"] == "passes"


@needs_npm
def test_an_added_plugin_gets_the_projects_own_copy_of_its_peer(repo, registry):
    registry.publish("host", {"index.js": "exports.two = 3", "newer.js": ""}, version="2.0.0")
    registry.publish("plugin", {"index.js": "module.exports = require('host')"}, peerDependencies={"host": "*"})
    package = {"scripts": {"test": "node --test"}, "dependencies": {"host": "1"}}
    test = """const assert = require('assert')
        require('node:test')('two', () => assert.equal(require('./a').two, 2))
        require('node:test')('whole', () => assert.throws(() => require('host/newer.js')))"""
    base = {"package.json": json.dumps(package), ".gitignore": "node_modules", "a.js": "exports.two = 3"}
    package["dependencies"]["plugin"] = "1"
    change = {"package.json": json.dumps(package), "a.js": "module.exports = require('plugin')", "a.test.js": test}
    repo.commit(base)
    repo.clone()
    host = repo.checkout / "node_modules/host"
    host.mkdir(parents=True)
    (host / "package.json").write_text('{"name": "host", "version": "1.0.0"}')
    (host / "index.js").write_text("exports.two = 2")
    assert repo.comment("git-bob prove", on=repo.pull_request(change, fork=True)).outputs["verdict"] == "proven"


@needs_npm
def test_what_pnpm_has_linked_to_an_upgraded_package_gets_the_new_one(repo, registry):
    registry.publish("host", {"index.js": "exports.two = 2"}, version="2.0.0")
    package = {"scripts": {"test": "node --test"}, "dependencies": {"host": "1", "plugin": "1"}}
    test = "require('node:test')('one copy', () => require('assert').equal(require('plugin'), require('host')))"
    repo.commit({"package.json": json.dumps(package), ".gitignore": "node_modules", "a.test.js": test})
    repo.clone()
    modules = repo.checkout / "node_modules"
    for name, text in (("host", "exports.two = 3"), ("plugin", "module.exports = require('host')")):
        stored = f".pnpm/{name}@1/node_modules/{name}"
        (modules / stored).mkdir(parents=True)
        (modules / stored / "index.js").write_text(text)
        (modules / name).symlink_to(stored)
    (modules / ".pnpm/plugin@1/node_modules/host").symlink_to("../../host@1/node_modules/host")
    package["dependencies"]["host"] = "2"
    upgraded = "\nrequire('node:test')('new', () => require('assert').equal(require('plugin').two, 2))"
    pull = repo.pull_request({"package.json": json.dumps(package), "a.test.js": test + upgraded}, fork=True)
    assert repo.comment("git-bob prove", on=pull).outputs["verdict"] == "passes"


@needs_npm
def test_an_upgraded_tool_gets_its_own_program_and_dependencies_beside_the_projects(branch, registry):
    for version, program in (("1.0.0", "old.js"), ("2.0.0", "new.js")):
        registry.publish("helper", {}, version=version)
        script = "#!/usr/bin/env node\nconsole.log(require('helper/package.json').version)"
        registry.publish("tool", {program: script}, version, bin={"tool": program}, dependencies={"helper": version})

    def project(version):
        package = {"scripts": {"test": "node --test"}, "dependencies": {"tool": version, "helper": "1"}}
        tool = f"require('assert').equal(require('child_process').execSync('tool'), '{version}\\n')"
        tests = f"require('node:test')('tool', () => {tool})\n{expecting(helper='1.0.0')}"
        return {"package.json": json.dumps(package), "a.test.js": tests}

    result = branch.prove(project("1.0.0"), project("2.0.0"))
    assert (result["checks"][0]["passed"], result["checks"][0]["failed"]) == (2, 0)


@needs_npm
def test_tests_run_although_an_install_script_fails(branch, registry):
    registry.publish("browser", {"index.js": "exports.two = 2"}, scripts={"postinstall": "echo cannot download; false"})
    package = {"scripts": {"test": "node --test"}, "devDependencies": {"browser": "1"}}
    test = "require('node:test')('two', () => require('assert').equal(require('./a').two, require('browser').two))"
    base = {"package.json": json.dumps(package), "a.js": "exports.two = 3", "a.test.js": test}
    assert branch.prove(base, {"a.js": "exports.two = 2"})["verdict"] == "proven"


@needs_npm
def test_tests_run_although_the_registry_lacks_a_development_package(branch, registry):
    registry.publish("helper", {"index.js": "exports.two = 2"})
    package = {
        "scripts": {"test": "node --test"},
        "devDependencies": {"helper": "1", "@ours/private": "1", "gone": "1", "old": f"{registry.url}/ours/old.tgz"},
    }
    test = "require('node:test')('two', () => require('assert').equal(require('./a').two, require('helper').two))"
    base = {"package.json": json.dumps(package), "a.js": "exports.two = 3", "a.test.js": test}
    assert branch.prove(base, {"a.js": "exports.two = 2"})["verdict"] == "proven"


@needs_npm
@pytest.mark.parametrize(("two", "verdict"), [(2, "proven"), (4, "fails")])
def test_a_linter_that_fails_on_the_base_hides_no_test(branch, registry, two, verdict):
    registry.publish("xo", {"run.sh": "#!/bin/sh\necho the stand-in for xo objects; exit 1\n"}, bin={"xo": "run.sh"})
    package = {"scripts": {"pretest": "xo", "test": "node --test"}, "devDependencies": {"xo": "1"}}
    test = "require('node:test')('two', () => require('assert').equal(require('./a').two, 2))"
    base = {"package.json": json.dumps(package), "a.js": "exports.two = 3", "a.test.js": test}
    assert branch.prove(base, {"a.js": f"exports.two = {two}"})["verdict"] == verdict


@needs_npm
def test_a_linter_does_not_run_before_selected_tests(branch, registry):
    """This stand-in rejects the new test beside the old source, as one that checks imports would."""
    text = "const text = (file) => require('fs').readFileSync(file, 'utf8')\n"
    rule = "process.exit(+(/two/.test(text('a.test.js')) && /3/.test(text('a.js'))))"
    registry.publish("xo", {"cli.js": f"#!/usr/bin/env node\n{text}{rule}"}, bin={"xo": "cli.js"})
    package = {"scripts": {"test": "xo && node --test"}, "devDependencies": {"xo": "1"}}
    old = "require('node:test')('old', () => {})\n"
    new = "require('node:test')('two', () => require('assert').equal(require('./a').two, 2))\n"
    base = {"package.json": json.dumps(package), "a.js": "exports.two = 3", "a.test.js": old}
    assert branch.prove(base, {"a.js": "exports.two = 2", "a.test.js": old + new})["proving"] == ["a.test.js::two"]


@needs_npm
def test_tests_that_a_linter_keeps_from_running_are_not_repeated_in_the_suites_order(branch, registry):
    rule = "process.exit(+/offence/.test(require('fs').readFileSync('a.js', 'utf8')))"
    registry.publish("xo", {"cli.js": f"#!/usr/bin/env node\n{rule}"}, bin={"xo": "cli.js"})
    package = {"scripts": {"test": "xo && node --test"}, "devDependencies": {"xo": "1"}}
    base = {"package.json": json.dumps(package), "a.js": "", "a.test.js": "require('node:test')('old', () => {})"}
    assert branch.prove(base, {"a.js": "var offence"})["verdict"] == "fails"
    whole_runs = branch.run.log.count("Check on")
    assert whole_runs == 2


@needs_npm
def test_a_linter_that_only_the_change_offends_is_not_passed_over(branch, registry):
    registry.publish("xo", {"run.sh": "#!/bin/sh\n! grep offence a.js\n"}, bin={"xo": "run.sh"})
    package = {"scripts": {"test": "xo && node test.js"}, "devDependencies": {"xo": "1"}}
    test = "require('assert').equal(require('./a').two, 2)"
    base = {"package.json": json.dumps(package), "a.js": "exports.two = 3", "test.js": test}
    assert branch.prove(base, {"a.js": "exports.two = 2 // offence"})["verdict"] == "unverified"


@needs_npm
def test_the_projects_package_manager_is_provided_and_setup_can_install_programs(repo, registry):
    for name in ("pnpm", "linter"):
        script = f"#!/bin/sh\necho the stand-in for {name}\n"
        registry.publish(name, {"run.sh": script}, version="99.0.0", bin={name: "run.sh"})
    package = json.dumps({"packageManager": "pnpm@99.0.0+sha512.0"})
    repo.commit({"package.json": package, ".git-bob.yml": "setup: [npm install -g linter]"})
    installs = call("run", command="echo $pnpm_config_verify_deps_before_run $pnpm_config_store_dir")
    run = repo.solve(call("run", command="pnpm; linter"), installs, FIX, finish())
    verifies, store = run.results[1].split()[:2]
    assert verifies == "false"
    assert store.startswith("/")
    assert not store.startswith(str(repo.checkout))
    assert run.results[0] == "the stand-in for pnpm\nthe stand-in for linter\n[Exit code 0.]"


@needs_npm
@pytest.mark.parametrize(("engines", "is_switched"), [("^16.2", True), (">=16", False)])
def test_the_package_manager_gets_a_node_that_it_runs_on(repo, registry, engines, is_switched):
    node = repo.folder / "tools/node/16.20.2/x64/bin/node"
    node.parent.mkdir(parents=True)
    node.write_text("#!/bin/sh\necho the stand-in for Node 16\n")
    node.chmod(0o755)
    fields = {"bin": {"pnpm": "run.sh"}, "engines": {"node": engines}}
    registry.publish("pnpm", {"run.sh": "#!/bin/sh\n"}, version="99.0.0", **fields)
    repo.commit({"package.json": json.dumps({"packageManager": "pnpm@99.0.0", "scripts": {"test": "true"}})})
    repo.env["RUNNER_TOOL_CACHE"] = str(repo.folder / "tools")
    run = repo.solve(call("run", command="node --version"), finish())
    assert run.results[0].startswith("the stand-in for Node 16") == is_switched


@pytest.mark.parametrize("path", ["node_modules/tool/state", "node_modules/state"])
def test_a_check_that_writes_into_node_modules_gets_its_own_copy(repo, path):
    repo.configure(f"checks: ['echo x >{path}']")
    repo.clone()
    (repo.checkout / "node_modules/tool").mkdir(parents=True)
    assert repo.solve(FIX, finish()).outputs["verdict"] == "passes"
    assert not (repo.checkout / path).exists()
