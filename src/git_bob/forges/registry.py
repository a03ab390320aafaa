"""The table of forges, and the choice among them. Importing this loads no client."""

from pathlib import Path
from urllib.parse import urlsplit

from git_bob.core.environ import env
from git_bob.core.errors import BobError
from git_bob.core.forge import Forge
from git_bob.forges.gitea.platform import Forgejo, Gitea
from git_bob.forges.github.platform import GitHub
from git_bob.forges.gitlab.platform import GitLab
from git_bob.forges.platform import Platform

PLATFORMS: tuple[Platform, ...] = (
    GitHub(),
    GitLab(),
    Gitea(),
    Forgejo(),
)
# The forge that is meant where nothing points to another.
DEFAULT = PLATFORMS[0]
NAMES = tuple(platform.name for platform in PLATFORMS)


def named(name: str) -> Platform:
    """The forge with one of the `NAMES`."""
    return PLATFORMS[NAMES.index(name)]


def current() -> Platform:
    """The forge that the environment speaks of. A runner's variables count before any address or token."""
    return _by_choice() or _by_runner() or _by_host(env("GIT_SERVER_URL")) or _by_token() or DEFAULT


def of_checkout(checkout: Path, server: str) -> Platform:
    """The forge that a checkout points to, by the server of its remote or else by its files."""
    return _by_host(server) or _by_files(checkout) or DEFAULT


def has_address() -> bool:
    """Whether a variable says where the forge is."""
    return any(env(*platform.address_variables) for platform in PLATFORMS)


def open_forge(repository: str, dry_run: bool = False, quiet: bool = False) -> Forge:
    """Open a repository on the current forge. A dry run needs no token, and prints its writes unless `quiet`."""
    forge = current().open(repository, token_optional=dry_run)
    if not dry_run:
        return forge

    from git_bob.forges.local.writers import DryRunWriter

    return Forge(forge.reader, DryRunWriter(quiet), is_dry=True)


def _by_choice() -> Platform | None:
    name = env("GIT_BOB_FORGE").lower()
    if not name:
        return None
    if name not in NAMES:
        raise BobError(f"`GIT_BOB_FORGE` takes {', '.join(NAMES)}, not `{name}`.")
    return named(name)


def _by_runner() -> Platform | None:
    # The imitators are asked first, or their runners would be taken for GitHub's.
    imitators = [platform for platform in PLATFORMS if platform.imitates_github]
    for platform in (*imitators, *PLATFORMS):
        if platform.in_ci():
            return platform
    return None


def _by_host(server: str) -> Platform | None:
    host = urlsplit(server).hostname or ""
    for platform in PLATFORMS:
        if platform.matches_host(host):
            return platform
    return None


def _by_files(checkout: Path) -> Platform | None:
    for platform in PLATFORMS:
        if platform.matches_checkout(checkout):
            return platform
    return None


def _by_token() -> Platform | None:
    # Many shells hold a token for GitHub, so beside the address of an unknown server that token says nothing.
    if env(*DEFAULT.token_variables) and not env("GIT_SERVER_URL"):
        return DEFAULT
    found = [platform for platform in PLATFORMS if platform is not DEFAULT and env(*platform.token_variables)]
    if not found:
        return None
    first = found[0]
    for other in found[1:]:
        # Forges that read the same variables share an adapter, so either will do.
        if set(other.token_variables) != set(first.token_variables):
            raise BobError(
                f"There are tokens for both {first.title} and {other.title}. "
                "Set `GIT_BOB_FORGE` to the one that you mean."
            )
    return first
