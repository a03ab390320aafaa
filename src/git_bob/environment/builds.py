"""Giving each tree its own build, so that no test runs against the build of other code."""

import os
import re
import threading
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from git_bob.core.log import log
from git_bob.core.markdown import code
from git_bob.core.text import duration, one_line
from git_bob.ecosystems.base import Build
from git_bob.environment.installer import Step, error_in
from git_bob.environment.site import Export, Site
from git_bob.environment.state import Environment, files_in, products_in
from git_bob.sandbox.process import CommandResult

# A set-up command that takes longer is repeated only if it looks like a build.
QUICK_SECONDS = 30

_FETCHES = re.compile(
    r"\s*(?:\w+=\S*\s+)*(?:(?:python[\d.]* -m |uv )?pip3? (?:install|download)|uv (?:sync|venv)|poetry (?:install|sync)"
    r"|(?:npm|pnpm|yarn) (?:ci|i|install|add)\b|yarn\s*$|corepack|cargo fetch|go mod download|curl|wget|git clone"
    r"|(?:micromamba|mamba|conda) (?:env|create|install))"
)
_BUILDS = re.compile(
    r"\b(?:make|cmake|meson|ninja|configure|gcc|cc|clang|gfortran|javac|mvn|gradlew?|tsc|rustc|protoc|build_ext)\b"
    r"|g\+\+|\b(?:run|yarn|pnpm|cargo|go) (?:build|compile)|\bbuild\.(?:sh|py|js)\b"
)
_COMPILED_SOURCE = re.compile(
    r"(?i)\.(?:c|h|cc|cpp|cxx|hh|hpp|hxx|cu|pyx|pxd|pxi|f|f9[05]|f0[38]|rs|go|java|kt)$|(?:Makefile|CMakeLists\.txt)$"
)
# Source that only some builds translate.
_SCRIPT = re.compile(r"\.(?:py|[cm]?[jt]sx?|vue|svelte)$")
# ELF, an archive of objects, a Java class, Mach-O.
_BINARY_STARTS = (b"\x7fELF", b"!<ar", b"\xca\xfe\xba\xbe", b"\xcf\xfa\xed\xfe")


@dataclass(frozen=True)
class Built:
    """What a tree's commands start with: each product's place and source. With a `failure`, they cannot start."""

    products: Mapping[Path, Path] = field(default_factory=dict)
    failure: CommandResult | None = None


class Builds:
    """The builds of one job. `products` are what set-up made of the tree `origin`."""

    def __init__(self, site: Site, environment: Environment, origin: str, products: Mapping[Path, Path]) -> None:
        self.site = site
        self.environment = environment
        self.origin = origin
        self.builds: list[Build] = []
        # The products that no build makes again.
        self.kept = dict(products)
        # Whether a build compiles something, as opposed to a quick step that only may depend on the code.
        self.compiles = False
        # Why compiled code stays as set-up built it, if it does.
        self.stuck = ""
        self._failing: list[Build] = []
        self._built: dict[tuple[str, ...], Built] = {}
        self._locks: dict[tuple[str, ...], threading.Lock] = {}

    def adopt(self, builds: Sequence[Build], steps: Sequence[Step]) -> None:
        """Try the ecosystems' builds and the user's set-up steps on the origin, and keep those that work offline."""
        waiting = _repeatable(steps, self.kept) | {build: build.renews for build in builds}
        # Why each lenient build has taken the place of another.
        tolerated: dict[Build, str] = {}
        while waiting:
            renewed = {Path(name) for made in waiting.values() for name in made}
            start = {place: source for place, source in self.kept.items() if place not in renewed}
            export = self.site.export(self.origin)
            failed = _first_failure(export, waiting, start)
            if failed is None:
                products = self._products_of(export)
                self.builds = list(waiting)
                known = [*builds, *tolerated]
                self.compiles = any(build in known or self._compiles(build, made) for build, made in waiting.items())
                self._look_for_old_products(tolerated, products)
                self._built[()] = Built(self.kept | products)
                self.kept = {place: self.kept[place] for place in self.kept if place in start or place not in products}
                return
            build, result = failed
            made = waiting[build]
            failure = f"{code(build.command, 60)} fails without the network: {code(error_in(result))}"
            # An install's script that has made no code may only have fetched something.
            is_needed = build in builds and (not made or self._is_code(made))
            if is_needed:
                self.site.note(f"The build {failure}")
            if is_needed and build.lenient:
                log.warning("%s", result.output)
                lenient = replace(build, command=build.lenient, lenient="")
                tolerated[lenient] = failure
                waiting = {lenient if other == build else other: paths for other, paths in waiting.items()}
                continue
            del waiting[build]
            if build in tolerated:
                self._look_for_old_products({build: tolerated.pop(build)}, {})
            elif is_needed or self._compiles(build, made):
                log.warning("%s", result.output)
                self.stuck = failure
                if is_needed:
                    self._failing.append(build)

    def of(self, tree: str) -> Built:
        """The products for a tree or commit. Trees that differ in nothing that is built share them."""
        if not self.builds:
            return Built(self.kept)
        changes = self.site.changes(self.origin, tree)
        built = [change for change in changes if _matters(change.path, self.builds)]
        key = tuple(f"{change.mode} {change.blob} {change.path}" for change in built)
        if key:
            # A package that was installed since may be what a build lacked.
            key += (str(self.environment.version),)
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._built:
                self._built[key] = self._build(tree)
        return self._built[key]

    def obstacle(self, *trees: str) -> str:
        """Why tests would not run the code of one of these trees, or nothing."""
        if not self.stuck:
            return ""
        for tree in trees:
            for change in self.site.changes(self.origin, tree):
                is_translated = _SCRIPT.search(change.path) and _matters(change.path, self._failing)
                if is_translated or _COMPILED_SOURCE.search(change.path):
                    return (
                        f"Tests would run an old build of {code(change.path)}, because {self.stuck}. "
                        "Let `setup` in `.git-bob.yml` only fetch what the build needs, and build in `checks`."
                    )
        return ""

    def _look_for_old_products(self, failures: Mapping[Build, str], products: Mapping[Path, Path]) -> None:
        """Get stuck if the install has made code that a lenient build does not make again."""
        for build, failure in failures.items():
            old = [name for name in build.renews if Path(name) not in products]
            if self._is_code(old) or _has_binaries(self._sources_of(old)):
                self._failing.append(build)
                self.stuck = failure

    def _build(self, tree: str) -> Built:
        export = self.site.export(tree)
        failed = _first_failure(export, self.builds, self.kept)
        if failed is None:
            return Built(self._products_of(export))
        build, result = failed
        output = f"The build `{one_line(build.command, 80)}` failed.\n{result.output}"
        return Built(self._built[()].products, CommandResult(result.code, output, result.seconds, result.exceeded))

    def _products_of(self, export: Export) -> dict[Path, Path]:
        installed = self.site.mounts().keys() - self.environment.products
        products = products_in(export.root, [name for name in export.made() if Path(name) not in installed])
        self.environment.keep_products(products)
        return products

    def _compiles(self, step: Build, made: Iterable[str]) -> bool:
        is_a_build = not step.renews and _BUILDS.search(step.command)
        return bool(is_a_build) or _has_binaries(self._sources_of(made))

    def _is_code(self, made: Iterable[str]) -> bool:
        return any(_SCRIPT.search(file.name) for source in self._sources_of(made) for file in files_in(source))

    def _sources_of(self, made: Iterable[str]) -> list[Path]:
        return [self.kept[Path(name)] for name in made if Path(name) in self.kept]


def _matters(path: str, builds: Iterable[Build]) -> bool:
    """Whether a change to a path calls for one of some builds."""
    return any(not (build.ignores and re.search(build.ignores, path)) for build in builds)


def _first_failure(
    export: Export, builds: Iterable[Build], products: Mapping[Path, Path]
) -> tuple[Build, CommandResult] | None:
    for build in builds:
        result = export.build(build.command, products)
        log.info("Build: %s: exit code %s, %s", one_line(build.command, 80), result.code, duration(result.seconds))
        if not result.passed:
            return build, result
    return None


def _repeatable(steps: Sequence[Step], products: Mapping[Path, Path]) -> dict[Build, frozenset[str]]:
    """The parts of the user's set-up that may have built something, each with the paths that it made."""
    found = {}
    for step in steps:
        command = "&&".join(_without_fetching(step.command))
        made = frozenset(name for name in step.made if Path(name) in products)
        if not step.result.passed or not products or not command.strip():
            continue
        if _BUILDS.search(command) or (made and step.result.seconds < QUICK_SECONDS):
            found[Build(command.strip())] = made
    return found


def _without_fetching(command: str) -> list[str]:
    """The parts of `a && b` that install no packages. In a script of several lines, such a line becomes `:`."""
    if "\n" in command.strip():
        lines = command.replace("\\\n", " ").splitlines()
        return ["\n".join("&&".join(_without_fetching(line)) or ":" for line in lines)]
    return [part for part in command.split("&&") if not _FETCHES.match(part)]


def _has_binaries(paths: Iterable[Path]) -> bool:
    for path in paths:
        for file in files_in(path):
            if os.access(file, os.R_OK):
                with file.open("rb") as stream:
                    if stream.read(4) in _BINARY_STARTS:
                        return True
    return False
