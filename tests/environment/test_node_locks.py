"""The versions that Node's lock files pin, without a process."""

import json

import pytest

from git_bob.ecosystems import Project
from git_bob.ecosystems.node_locks import pinned_versions

MANIFEST = {"dependencies": {"a": "^1.0.0"}, "devDependencies": {"@s/b": ">=2 <3"}}
A, B, OTHER = {"version": "1.1.0"}, {"version": "2.0.0-rc.1"}, {"version": "9.0.0"}
PLACES = {"": MANIFEST, "node_modules/a": A, "node_modules/@s/b": B, "node_modules/@s/b/node_modules/a": OTHER}
PNPM_5 = """lockfileVersion: 5.4
specifiers:
  a: ^1.0.0
dependencies:
  a: 1.1.0
devDependencies:
  '@s/b': 2.0.0-rc.1_a@1.1.0
"""
PNPM_6 = """lockfileVersion: '6.0'
dependencies:
  a: {specifier: ^1.0.0, version: 1.1.0}
devDependencies:
  '@s/b': {specifier: '>=2 <3', version: 2.0.0-rc.1(a@1.1.0)}
"""
PNPM_9 = """lockfileVersion: '9.0'
importers:
  .:
    dependencies:
      a: {specifier: ^1.0.0, version: 1.1.0}
    devDependencies:
      '@s/b': {specifier: '>=2 <3', version: 2.0.0-rc.1(a@1.1.0)}
  member:
    dependencies:
      a: {specifier: '9', version: 9.0.0}
packages:
  a@1.1.0: {}
"""
OF_PNPM_ITSELF = "---\nimporters:\n  .:\n    configDependencies: {}\npackages:\n  pnpm@11.0.0: {}\n\n---\n"
YARN_1 = """# yarn lockfile v1

"@s/b@>=2 <3":
  version "2.0.0-rc.1"
  dependencies:
    version "^7.0.0"

a@1, a@^1.0.0:
  version "1.1.0"

a@^9.0.0:
  version "9.0.0"
"""
YARN_4 = """__metadata:
  version: 8

"@s/b@npm:>=2 <3":
  version: 2.0.0-rc.1

"a@npm:1, a@npm:^1.0.0":
  version: 1.1.0

"a@npm:^9.0.0":
  version: 9.0.0
"""
LOCKS = {
    "npm 6": ("npm", "package-lock.json", json.dumps({"dependencies": {"a": A, "@s/b": B}})),
    "npm": ("npm", "package-lock.json", json.dumps({"packages": PLACES})),
    "a shrinkwrap": ("npm", "npm-shrinkwrap.json", json.dumps({"packages": PLACES})),
    "pnpm 7": ("pnpm", "pnpm-lock.yaml", PNPM_5),
    "pnpm 8": ("pnpm", "pnpm-lock.yaml", PNPM_6),
    "pnpm 9": ("pnpm", "pnpm-lock.yaml", PNPM_9),
    "pnpm 11": ("pnpm", "pnpm-lock.yaml", OF_PNPM_ITSELF + PNPM_9),
    "Yarn 1": ("yarn", "yarn.lock", YARN_1),
    "Yarn 4": ("yarn", "yarn.lock", YARN_4),
}


def pinned(manager, file, text):
    files = {"web/package.json": json.dumps(MANIFEST), f"web/{file}": text}
    return pinned_versions(Project(sorted(files), lambda path: files[path].encode()), "web", manager, "web")


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("name", LOCKS)
def test_the_versions_of_a_lock_file(name, line_end):
    manager, file, text = LOCKS[name]
    assert pinned(manager, file, text.replace("\n", line_end)) == {"a": "1.1.0", "@s/b": "2.0.0-rc.1"}


@pytest.mark.parametrize("version", ["https://example.org/a.tgz", "link:../a", "npm:other@1.1.0", "1.1.0-a.tgz"])
@pytest.mark.parametrize("name", LOCKS)
def test_what_is_no_version_is_not_taken(name, version):
    manager, file, text = LOCKS[name]
    assert "a" not in pinned(manager, file, text.replace("1.1.0", version))


@pytest.mark.parametrize("text", ["", "[]", "<<<<<<< HEAD\n{a: [", '{"packages": {"node_modules/a": 1}}'])
@pytest.mark.parametrize("name", ["npm", "pnpm 9", "Yarn 1"])
def test_a_broken_lock_file_pins_nothing(name, text):
    manager, file, _ = LOCKS[name]
    assert pinned(manager, file, text) == {}
