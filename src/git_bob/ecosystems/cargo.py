"""Rust."""

import re

from git_bob.ecosystems.base import Ecosystem, Setup
from git_bob.ecosystems.project import Project, inside

_NEEDS_CRATES = re.compile(r"(?m)^\[.*dependencies\]\s*[\w\"]|^\[.*dependencies\.|^\[workspace\]")


class Cargo(Ecosystem):
    """Projects with a `Cargo.toml`."""

    def recognise(self, project: Project) -> bool:
        return bool(project.folders_with("Cargo.toml"))

    def install(self, project: Project, setup: Setup) -> None:
        for folder in project.folders_with("Cargo.toml"):
            if _NEEDS_CRATES.search(project.text(folder, "Cargo.toml")):
                setup.run(inside(folder, "cargo fetch"))

    def test(self, project: Project) -> list[str]:
        return [inside(folder, "cargo test --offline") for folder in project.folders_with("Cargo.toml")]
