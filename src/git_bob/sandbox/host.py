"""What commands may see of this machine: an allow-list of folders and of variables."""

import os
import re
import sys
from collections.abc import Iterable
from pathlib import Path

from git_bob.core.environ import env
from git_bob.core.redact import redact

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/nix/store", "/sys/devices/system/cpu")
_SHARED = ("/var/cache/fontconfig", "/var/lib/texmf", "/opt/hostedtoolcache", "/opt/R")
# Not all of /etc: it holds package managers' tokens, host keys and password hashes.
_ETC = (
    *("alternatives", "ld.so.*", "passwd", "group", "nsswitch.conf", "hosts", "resolv.conf", "gai.conf", "protocols"),
    *("services", "localtime", "timezone", "os-release", "debian_version", "mime.types", "fonts", "papersize"),
    *("ssl/certs", "ssl/cert.pem", "ssl/openssl.cnf", "pki/tls/certs", "pki/ca-trust", "ca-certificates"),
    *("python3*", "matplotlibrc", "perl", "R", "java*", "texmf", "libreoffice", "ImageMagick*"),
    *("maven/m2.conf", "maven/logging"),
)
_TOOLCHAINS = (".rustup", ".pyenv", ".nvm/versions", ".local/share/uv/python", ".julia/juliaup", ".rbenv", "R")
_CACHES = (".cargo/registry", "go/pkg/mod", ".m2/repository", ".julia/packages", ".julia/artifacts")
_FOLDER_VARIABLES = ("RUSTUP_HOME", "PYENV_ROOT", "GOROOT", "JAVA_HOME", "R_LIBS_USER", "VIRTUAL_ENV", "CONDA_PREFIX")
_CERTIFICATES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "PIP_CERT", "NODE_EXTRA_CA_CERTS")
_VARIABLES = (
    *("PATH", "LANG", "LANGUAGE", "LC_ALL", "LC_CTYPE", "TZ", "LD_LIBRARY_PATH", "PYTHONPATH", "PKG_CONFIG_PATH"),
    *("PYENV_VERSION", "RUSTUP_TOOLCHAIN", "GOFLAGS", "OMP_NUM_THREADS", "OPENBLAS_CORETYPE", "SYSTEMROOT"),
    *_FOLDER_VARIABLES,
    *_CERTIFICATES,
)
_NETWORK_VARIABLES = (
    *("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy", "GOPROXY"),
    *("PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_TRUSTED_HOST", "UV_DEFAULT_INDEX", "NPM_CONFIG_REGISTRY"),
    *("COREPACK_NPM_REGISTRY", "YARN_NPM_REGISTRY_SERVER", "JULIA_PKG_SERVER"),
)
_FIXED = {
    "CI": "true",
    "TERM": "dumb",
    "NO_COLOR": "1",
    "PAGER": "cat",
    "GIT_PAGER": "cat",
    "MPLBACKEND": "Agg",
    # Idle threads of OpenBLAS spin, and would take the cores from the other side's run.
    "OPENBLAS_THREAD_TIMEOUT": "4",
    "PYTHONUNBUFFERED": "1",
    # Python trusts bytecode by size and second, so a quick edit of the same length would run the old code.
    "PYTHONDONTWRITEBYTECODE": "1",
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    "PIP_ROOT_USER_ACTION": "ignore",
    "NPM_CONFIG_UPDATE_NOTIFIER": "false",
}
# Without the network, these would try again and again: npm for 70 s.
_OFFLINE = {
    "NPM_CONFIG_FETCH_RETRIES": "0",
    "PIP_RETRIES": "0",
    "UV_HTTP_RETRIES": "0",
    "CARGO_NET_RETRY": "0",
    "JULIA_PKG_OFFLINE": "true",
}
_MAX_LINKS = 8


def variables(network: bool) -> dict[str, str]:
    """The environment of a command. A listed variable is still dropped if its value holds a credential."""
    names = list(_VARIABLES)
    if network:
        names += _NETWORK_VARIABLES
    environment = {"PATH": os.defpath, "LANG": "C.UTF-8"}
    for name in names:
        value = env(name)
        if value and not _holds_credential(value):
            environment[name] = value
    if not network:
        environment |= _OFFLINE
    return environment | _FIXED


def _holds_credential(value: str) -> bool:
    has_login = re.search(r"://[^/\s]*@", value) is not None
    return has_login or redact(value) != value


def off_limits() -> list[Path]:
    """Folders that are never shown, nor anything in them but a toolchain in the runner's temporary folder."""
    named = ("/run", "/var/run", "/proc", "/dev", env("RUNNER_TEMP"))
    return [Path(name).resolve() for name in named if name]


def may_show(path: Path) -> bool:
    """Whether a path is neither the home folder, nor above it, nor off limits, nor a socket."""
    real = path.resolve()
    private = (Path.home().resolve(), Path("/tmp"), Path("/etc"))
    if any(folder.is_relative_to(real) for folder in private) or real.is_socket():
        return False
    return _is_runners_toolchain(real) or not any(real.is_relative_to(folder) for folder in off_limits())


def _is_runners_toolchain(path: Path) -> bool:
    """Whether a path lies in a whole installation that a step has put into the runner's temporary folder.

    That folder also holds the job's scripts and credentials, so it is not enough to be on `PATH`.
    """
    if not env("RUNNER_TEMP"):
        return False
    temp = Path(env("RUNNER_TEMP")).resolve()
    inside = [folder for folder in (path, *path.parents) if temp in folder.parents]
    kinds = (_is_python_prefix, _is_r_library, _is_gradle_home)
    return any(folder.name == "node_modules" or any(is_kind(folder) for is_kind in kinds) for folder in inside)


def _is_gradle_home(folder: Path) -> bool:
    return any(folder.glob("lib/gradle-launcher-*.jar"))


def _is_r_library(folder: Path) -> bool:
    return any(folder.glob("*/Meta/package.rds"))


def folders(with_caches: bool) -> list[Path]:
    """The paths that commands may read. Set-up commands get no caches, as they must be able to fill their own."""
    wanted = [Path(name) for name in (*_SYSTEM, *_SHARED)]
    wanted += [Path.home() / name for name in _TOOLCHAINS]
    if with_caches:
        wanted += [Path.home() / name for name in _CACHES]
    wanted += [Path(env(name)) for name in (*_FOLDER_VARIABLES, *_CERTIFICATES) if env(name)]
    if env("UV_PYTHON_INSTALL_DIR"):
        wanted += Path(env("UV_PYTHON_INSTALL_DIR")).glob("*python-*")
    wanted += [Path(sys.prefix), Path(sys.base_prefix), *_installation(Path(sys.executable).parent)]
    for entry in os.get_exec_path():
        wanted += _installation(Path(entry))
    shown = [path for path in wanted if path.is_absolute() and os.path.exists(path) and may_show(path)]  # noqa: PTH110
    # resolv.conf is often a link into /run; only that one file comes along.
    for pattern in _ETC:
        shown += [path for path in Path("/etc").glob(pattern) if path.exists()]
    return _topmost(shown)


def editable_folders() -> list[Path]:
    """The folders outside an installation that its `.pth` files put on Python's path."""
    prefixes = {Path(entry).parent for entry in os.get_exec_path()}
    prefixes.add(Path(sys.prefix))
    named: list[Path] = []
    for prefix in prefixes:
        if prefix.is_absolute():
            for file in prefix.glob("lib/*/*-packages/*.pth"):
                named += _absolute_paths_in(file)
    return [path.resolve() for path in named if may_show(path)]


def _absolute_paths_in(pth_file: Path) -> list[Path]:
    if not os.access(pth_file, os.R_OK):
        return []
    lines = pth_file.read_bytes().splitlines()
    return [Path(os.fsdecode(line.strip())) for line in lines if line.startswith(b"/")]


def _installation(programs: Path) -> list[Path]:
    """A folder of programs, and what they need beside it."""
    prefix = programs.parent
    # As pnpm/action-setup leaves it: the scripts in `.bin` start the packages beside it.
    for folder in (programs, prefix):
        if folder.name == ".bin" and folder.parent.name == "node_modules":
            return [folder.parent]
    if programs.name != "bin" or not os.access(programs, os.X_OK):
        return [programs]
    found = [prefix / name for name in ("bin", "lib", "lib64", "libexec", "include", "pyvenv.cfg")]
    # Maven, without the `settings.xml` in which it keeps passwords.
    if (programs / "m2.conf").exists():
        found += [prefix / "boot", prefix / "conf/logging"]
    if (programs / "julia").exists():
        found.append(prefix / "share/julia")
    # Only a whole installation is shown whole: ~/.local and ~/.cargo also hold credentials.
    if prefix.name != ".local" and (_is_python_prefix(prefix) or _is_go_root(prefix)):
        found.append(prefix)
    return found + _linked_pythons(programs)


def _linked_pythons(programs: Path) -> list[Path]:
    """The installations that a folder's `python3` leads to through links, as that of a virtual environment does."""
    found = []
    python = programs / "python3"
    for _ in range(_MAX_LINKS):
        if not python.is_symlink():
            break
        python = Path(os.path.normpath(python.parent / python.readlink()))
        prefix = python.parent.parent
        if python.parent != programs and _is_python_prefix(prefix):
            found += [prefix, prefix.resolve()]
    return found


def _is_go_root(prefix: Path) -> bool:
    return (prefix / "pkg/tool").is_dir()


def _is_python_prefix(prefix: Path) -> bool:
    return (
        (prefix / "pyvenv.cfg").exists() or (prefix / "conda-meta").exists() or any(prefix.glob("lib/python3*/os.py"))
    )


def _topmost(paths: Iterable[Path]) -> list[Path]:
    """The paths that lie inside no other."""
    kept: list[Path] = []
    for path in sorted({Path(os.path.normpath(path)) for path in paths}):
        if not (kept and path.is_relative_to(kept[-1])):
            kept.append(path)
    return kept
