"""The members of a workspace get the packages that a change asks for, and each side gets its own build of them."""

import json
import shutil

import pytest

from git_bob.ecosystems.node_workspaces import packages_in, ranges_of
from git_bob.ecosystems.project import Project

needs_npm = pytest.mark.skipif(not shutil.which("npm"), reason="needs npm")

ROOT = {"private": True, "workspaces": ["packages/*"], "scripts": {"test": "npm test --workspaces --if-present"}}
COPY = "mkdir -p dist && cp src/index.js dist/"


def project(files):
    return Project(sorted(files), lambda path: files[path].encode())


def member(name, **fields):
    return {f"packages/{name}/package.json": json.dumps({"name": name, "version": "1.0.0", **fields})}


def expecting(name, value):
    return f"require('node:test')('{name}', () => require('assert').equal(require('.').{name}, {value}))\n"


@pytest.mark.parametrize(
    ("declaration", "members"),
    [
        ({"package.json": "{}"}, []),
        ({"package.json": '{"workspaces": ["./packages/*"]}'}, ["packages/a", "packages/b"]),
        ({"package.json": '{"workspaces": {"packages": ["packages/a", "site/"]}}'}, ["packages/a", "site"]),
        ({"pnpm-workspace.yaml": "packages: ['packages/**', '!**/test/**']"}, ["packages/a", "packages/b"]),
    ],
)
def test_the_members_of_a_workspace(declaration, members):
    folders = ("packages/a", "packages/b", "packages/b/test/data", "packages/a/node_modules/x", "site")
    files = {f"{folder}/package.json": "{}" for folder in folders} | declaration
    assert packages_in(project(files), ".") == [".", *members]


def test_a_range_may_stand_in_a_catalogue_of_pnpm():
    files = member("a", dependencies={"x": "catalog:", "y": "catalog:old", "z": "^3"})
    files["pnpm-workspace.yaml"] = "catalog: {x: ^1, y: ^9}\ncatalogs: {old: {y: ^2}}"
    assert ranges_of(project(files), ".", "packages/a") == {"x": "^1", "y": "^2", "z": "^3"}


@needs_npm
@pytest.mark.sandbox
def test_a_member_gets_an_added_package_from_the_registry_and_an_added_sibling_from_the_tree(repo, registry):
    registry.publish("helper", {"index.js": "exports.one = 1"})
    registry.publish("core", {"index.js": "exports.one = 'planted'"})
    scripts = {"test": "node --test"}
    base = {"packages/app/index.js": "exports.two = 3", "packages/app/a.test.js": expecting("two", 2)}
    repo.commit({"package.json": json.dumps(ROOT)} | member("app", scripts=scripts) | base)
    change = member("core") | member("app", scripts=scripts, dependencies={"helper": "1", "core": "*"})
    change["packages/core/index.js"] = "exports.one = 1"
    change["packages/app/index.js"] = "exports.two = require('helper').one + require('core').one"
    assert repo.comment("git-bob prove", on=repo.pull_request(change, fork=True)).outputs["verdict"] == "proven"
    assert not any("core" in request.path for request in registry.requests)


@needs_npm
@pytest.mark.sandbox
@pytest.mark.parametrize("script", ["prepare", "build"])
def test_harm_to_a_built_member_is_seen_by_its_siblings_tests(branch, registry, script):
    base = member("core", main="dist/index.js", scripts={script: COPY})
    base |= member("app", scripts={"test": "node --test"}, dependencies={"core": "*"})
    base |= {
        "package.json": json.dumps(ROOT),
        ".gitignore": "dist\nnode_modules\n",
        "packages/core/src/index.js": "exports.one = 1",
        "packages/app/index.js": "exports.one = require('core').one; exports.two = 3",
        "packages/app/a.test.js": expecting("one", 1),
    }
    change = {
        "packages/core/src/index.js": "exports.one = 5",
        "packages/app/index.js": "exports.one = require('core').one; exports.two = 2",
        "packages/app/a.test.js": expecting("one", 1) + expecting("two", 2),
    }
    result = branch.prove(base, change)
    assert (result["verdict"], result["failing"]) == ("fails", ["packages/app/a.test.js::one"])


@needs_npm
@pytest.mark.sandbox
def test_a_fix_is_proven_where_the_install_builds_the_package(branch, registry):
    registry.publish("helper", {})
    scripts = {"prepare": COPY, "test": "node --test"}
    package = {"main": "dist/index.js", "scripts": scripts, "devDependencies": {"helper": "1"}}
    base = {
        "package.json": json.dumps(package),
        ".gitignore": "dist\nnode_modules\n",
        "src/index.js": "exports.two = 3",
    }
    result = branch.prove(base, {"src/index.js": "exports.two = 2", "a.test.js": expecting("two", 2)})
    assert (result["verdict"], result["proving"]) == ("proven", ["a.test.js::two"])


@needs_npm
@pytest.mark.sandbox
@pytest.mark.parametrize(
    ("scripts", "verdict"),
    [
        ({"build": "false"}, "proven"),
        ({"prepare": f"{COPY} && false"}, "proven"),
        ({"prepare": f"npm view helper --prefer-online --fetch-retries=0 && {COPY}"}, "unverified"),
    ],
    ids=["it has made nothing", "it makes all despite errors", "only the install could make it"],
)
def test_a_failing_build_is_an_obstacle_only_if_old_code_stays(branch, registry, scripts, verdict):
    registry.publish("helper", {})
    base = member("core", main="dist/index.js", scripts=scripts)
    base |= member("app", scripts={"test": "node --test"}, dependencies={"core": "*"})
    base |= {
        "package.json": json.dumps(ROOT),
        ".gitignore": "dist\nnode_modules\n",
        "packages/core/src/index.js": "",
        "packages/app/index.js": "exports.two = 3",
    }
    change = {"packages/app/index.js": "exports.two = 2", "packages/app/a.test.js": expecting("two", 2)}
    assert branch.prove(base, change)["verdict"] == verdict


@needs_npm
@pytest.mark.sandbox
def test_tests_that_the_install_translates_are_built_on_each_side(branch, registry):
    registry.publish("helper", {})
    scripts = {"prepare": "mkdir -p dist && cp test/* dist/", "test": "node --test dist/a.js"}
    base = {
        "package.json": json.dumps({"scripts": scripts, "devDependencies": {"helper": "1"}}),
        ".gitignore": "dist\nnode_modules\n",
        "test/index.js": "exports.one = 1",
        "test/a.js": expecting("one", 1),
    }
    result = branch.prove(base, {"test/a.js": expecting("one", 1) + expecting("two", 2)})
    assert (result["verdict"], result["failing"]) == ("fails", ["dist/a.js::two"])
