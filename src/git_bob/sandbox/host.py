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
    *("COREPACK_NPM_REGISTRY", "YARN_NPM_REGISTRY_SERVER"),
)
_FIXED = {
    "CI": "true",
    "TERM": "dumb",
    "NO_COLOR": "1",
    "PAGER": "cat",
    "GIT_PAGER": "cat",
    "MPLBACKEND": "Agg",
    "PYTHONUNBUFFERED": "1",
    # Python trusts bytecode by size and second, so a quick edit of the same length would run the old code.
    "PYTHONDONTWRITEBYTECODE": "1",
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    "PIP_ROOT_USER_ACTION": "ignore",
    "NPM_CONFIG_UPDATE_NOTIFIER": "false",
}
# Without the network, these would try again and again: npm for 70 s.
_OFFLINE = {"NPM_CONFIG_FETCH_RETRIES": "0", "PIP_RETRIES": "0", "UV_HTTP_RETRIES": "0", "CARGO_NET_RETRY": "0"}


def variables(network: bool) -> dict[str, str]:
    """The environment of a command. A listed variable is still dropped if its value holds a credential."""
    names = (*_VARIABLES, *(_NETWORK_VARIABLES if network else ()))
    values = {name: value for name in names if (value := env(name))}
    clean = {name: value for name, value in values.items() if redact(value) == value and not _has_login(value)}
    if not network:
        clean |= _OFFLINE
    return {"PATH": os.defpath, "LANG": "C.UTF-8"} | clean | _FIXED


def _has_login(value: str) -> bool:
    return re.search(r"://[^/\s]*@", value) is not None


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
    return any(_is_python_prefix(folder) or _is_r_library(folder) or folder.name == "node_modules" for folder in inside)


def _is_r_library(folder: Path) -> bool:
    return any(folder.glob("*/Meta/package.rds"))


def folders(with_caches: bool) -> list[Path]:
    """The read-only view. Set-up commands get no caches, as they must be able to fill their own."""
    home = Path.home()
    wanted = [Path(name) for name in (*_SYSTEM, *_SHARED)]
    wanted += [home / name for name in (*_TOOLCHAINS, *(_CACHES if with_caches else ()))]
    wanted += [Path(value) for name in (*_FOLDER_VARIABLES, *_CERTIFICATES) if (value := env(name))]
    if env("UV_PYTHON_INSTALL_DIR"):
        wanted += Path(env("UV_PYTHON_INSTALL_DIR")).glob("*python-*")
    wanted += [Path(sys.prefix), Path(sys.base_prefix), *_installation(Path(sys.executable).parent)]
    for entry in os.get_exec_path():
        wanted += _installation(Path(entry))
    shown = [path for path in wanted if path.is_absolute() and os.path.exists(path) and may_show(path)]  # noqa: PTH110
    # resolv.conf is often a link into /run; only that one file comes along.
    return _topmost(shown + [path for name in _ETC for path in Path("/etc").glob(name) if path.exists()])


def editable_folders() -> list[Path]:
    """The folders outside an installation that its `.pth` files put on Python's path."""
    prefixes = {Path(sys.prefix), *(Path(entry).parent for entry in os.get_exec_path())}
    files = [file for prefix in prefixes if prefix.is_absolute() for file in prefix.glob("lib/*/*-packages/*.pth")]
    lines = [line for file in files if os.access(file, os.R_OK) for line in file.read_bytes().splitlines()]
    named = [Path(os.fsdecode(line.strip())) for line in lines if line.startswith(b"/")]
    return [path.resolve() for path in named if may_show(path)]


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
    # Only a whole installation is shown whole: ~/.local and ~/.cargo also hold credentials.
    if prefix.name != ".local" and (_is_python_prefix(prefix) or (prefix / "pkg/tool").is_dir()):
        found.append(prefix)
    python = programs / "python3"
    for _ in range(8):
        if not python.is_symlink():
            break
        python = Path(os.path.normpath(python.parent / python.readlink()))
        if python.parent != programs and _is_python_prefix(python.parent.parent):
            found += [python.parent.parent, python.parent.parent.resolve()]
    return found


def _is_python_prefix(prefix: Path) -> bool:
    return (
        (prefix / "pyvenv.cfg").exists() or (prefix / "conda-meta").exists() or any(prefix.glob("lib/python3*/os.py"))
    )


def _topmost(paths: Iterable[Path]) -> list[Path]:
    kept: list[Path] = []
    for path in sorted({Path(os.path.normpath(path)) for path in paths}):
        if not (kept and path.is_relative_to(kept[-1])):
            kept.append(path)
    return kept
