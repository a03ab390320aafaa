"""The hosts of package registries."""

import re
from urllib.parse import urlsplit

from git_bob.core.environ import env

_PUBLIC = (
    *("pypi.org", "files.pythonhosted.org", "registry.npmjs.org", "registry.yarnpkg.com", "conda.anaconda.org"),
    *("index.crates.io", "static.crates.io", "proxy.golang.org", "sum.golang.org"),
    *("repo.maven.apache.org", "repo1.maven.org", "plugins.gradle.org", "cloud.r-project.org", "cran.r-project.org"),
    *("pkg.julialang.org", "*.pkg.julialang.org", "rubygems.org", "index.rubygems.org"),
)
_MIRROR_VARIABLES = (
    *("PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "UV_DEFAULT_INDEX", "GOPROXY"),
    *("NPM_CONFIG_REGISTRY", "COREPACK_NPM_REGISTRY", "YARN_NPM_REGISTRY_SERVER", "JULIA_PKG_SERVER"),
)


def registry_hosts() -> list[str]:
    """The public registries, and the mirrors that the job's variables name."""
    hosts = list(_PUBLIC)
    for name in _MIRROR_VARIABLES:
        for address in re.findall(r"https?://[^\s,|]+", env(name)):
            without_login = urlsplit(address).netloc.rpartition("@")[2]
            hosts.append(without_login)
    return hosts
