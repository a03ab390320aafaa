"""Rust."""

import json
import re
import shlex
from dataclasses import dataclass
from typing import Any

from git_bob.ecosystems.base import Ecosystem, Setup
from git_bob.ecosystems.project import Project, inside, is_ours, strings, table

_NEEDS_CRATES = re.compile(r"(?m)^\[.*dependencies\]\s*[\w\"]|^\[.*dependencies\.|^\[workspace\]")
_CRATES_IO = "registry+https://github.com/rust-lang/crates.io-index"
_NOT_FROM_THE_REGISTRY = {"git", "path", "registry", "registry-index", "workspace"}
_WORD = re.compile(r"[\w .,*^~<>=+-]+", re.ASCII)


@dataclass(frozen=True, order=True)
class _Crate:
    name: str
    version: str
    features: tuple[str, ...] = ()


class Cargo(Ecosystem):
    """Projects with a `Cargo.toml`."""

    def recognise(self, project: Project) -> bool:
        return bool(project.folders_with("Cargo.toml"))

    def install(self, project: Project, setup: Setup) -> None:
        for folder in project.folders_with("Cargo.toml"):
            if _NEEDS_CRATES.search(project.text(folder, "Cargo.toml")):
                setup.run(inside(folder, "cargo fetch"))

    def add(self, old: Project, new: Project, setup: Setup, upgrade: bool) -> None:
        """Apart, since a lock file that the change has not renewed may contradict its manifest."""
        for crates in (_declared(new) - _declared(old), _locked(new) - _locked(old)):
            if crates and setup.has("cargo"):
                _fetch(crates, old.text(".cargo/config.toml"), setup)

    def test(self, project: Project) -> list[str]:
        return [inside(folder, "cargo test --offline") for folder in project.folders_with("Cargo.toml")]


def _declared(project: Project) -> set[_Crate]:
    """What the manifests ask of the registry."""
    crates = set()
    for path in filter(is_ours, project.matching(r"(?:^|/)Cargo\.toml$", "Cargo")):
        for name, wanted in _dependencies(project.data(path)):
            details = table(wanted) or {"version": wanted}
            if _NOT_FROM_THE_REGISTRY.isdisjoint(details):
                features = tuple(strings(details.get("features")))
                crates.add(_Crate(str(details.get("package", name)), str(details.get("version", "*")), features))
    return set(filter(_is_plain, crates))


def _dependencies(manifest: dict[str, Any]) -> list[tuple[str, Any]]:
    found: list[tuple[str, Any]] = []
    for section in (manifest, manifest.get("workspace"), *table(manifest, "target").values()):
        for kind in ("dependencies", "dev-dependencies", "build-dependencies"):
            found += table(section, kind).items()
    return found


def _locked(project: Project) -> set[_Crate]:
    crates = set()
    for folder in project.folders_with("Cargo.toml"):
        packages = project.data(folder, "Cargo.lock").get("package")
        for package in map(table, packages if isinstance(packages, list) else []):
            if package.get("source") == _CRATES_IO:
                crates.add(_Crate(str(package.get("name")), f"={package.get('version')}"))
    return set(filter(_is_plain, crates))


def _is_plain(crate: _Crate) -> bool:
    return all(map(_WORD.fullmatch, (crate.name, crate.version, *crate.features)))


def _fetch(crates: set[_Crate], configuration: str, setup: Setup) -> None:
    """Add crates to a copy of cargo's downloads. `cargo fetch` runs no build script."""
    manifest = ["[package]", 'name = "needs"', 'version = "0.0.0"', "[lib]", 'path = "lib.rs"']
    for number, crate in enumerate(sorted(crates)):
        manifest += [f"[dependencies.crate{number}]", f'package = "{crate.name}"', f'version = "{crate.version}"']
        manifest.append(f"features = {json.dumps(crate.features)}")
    home = setup.folder / "cargo"
    own = shlex.quote(str(home))
    copy = f'for part in ~/.cargo/registry ~/.cargo/git; do [ ! -d "$part" ] || cp -aH "$part" {own}; done'
    steps = [
        f"{{ [ -d {own} ] || {{ mkdir {own} && {copy}; }}; }}",
        f"printf '%s\\n' {shlex.join(manifest)} >Cargo.toml",
        f"printf %s {shlex.quote(configuration)} >mirrors.toml",
        f"CARGO_HOME={own} cargo --config mirrors.toml fetch",
    ]
    if setup.fetch(" && ".join(steps)):
        setup.set_variable("CARGO_HOME", str(home))
