"""A change to a project in Go or Rust may bring dependencies. The registries are stand-ins."""

import hashlib
import io
import json
import shutil
import tarfile
import zipfile
from base64 import b64encode
from pathlib import Path

import pytest

from support.server import Response, Server

pytestmark = pytest.mark.sandbox


class Files(Server):
    def __init__(self):
        super().__init__()
        self.files, self.requests = {}, []
        self.hooks.append(self.requests.append)

    def handle(self, request):
        if request.path not in self.files:
            return Response(404, {})
        return Response(200, self.files[request.path], {"Content-Type": "application/octet-stream"})


@pytest.fixture
def registry():
    server = Files()
    yield server
    server.close()


def go_sum(files):
    lines = "".join(f"{hashlib.sha256(text.encode()).hexdigest()}  {name}\n" for name, text in sorted(files.items()))
    return "h1:" + b64encode(hashlib.sha256(lines.encode()).digest()).decode()


def publish_module(registry, name, number):
    """Gives the module's lines of a `go.sum`."""
    path = f"example.invalid/{name}"
    manifest = f"module {path}\n\ngo 1.21\n"
    files = {f"{path}@v1.0.0/go.mod": manifest, f"{path}@v1.0.0/a.go": f"package {name}\n\nconst N = {number}\n"}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for member, text in files.items():
            archive.writestr(member, text)
    registry.files[f"/{path}/@v/v1.0.0.zip"] = buffer.getvalue()
    registry.files[f"/{path}/@v/v1.0.0.mod"] = manifest.encode()
    registry.files[f"/{path}/@v/v1.0.0.info"] = b'{"Version": "v1.0.0"}'
    return f"{path} v1.0.0 {go_sum(files)}\n{path} v1.0.0/go.mod {go_sum({'go.mod': manifest})}\n"


def go_side(name, sums):
    return {
        "go.mod": f"module example.invalid/calc\ngo 1.21\nrequire (\n\texample.invalid/{name} v1.0.0 // indirect\n)\n",
        "go.sum": sums,
        "calc.go": f'package calc\n\nimport "example.invalid/{name}"\n\nconst Two = {name}.N\n',
    }


@pytest.mark.real
def test_a_go_module_that_a_change_adds_is_fetched(branch, cache, registry):
    branch.env["PATH"] = branch.env["PATH"].replace(":", f":{cache}/runners/bin:", 1)
    branch.env["GOPROXY"] = registry.url
    test = 'package calc\n\nimport "testing"\n\nfunc TestTwo(t *testing.T) {\n\tif Two != 2 {\n\t\tt.Fail()\n\t}\n}\n'
    base = go_side("wrong", publish_module(registry, "wrong", 3)) | {"calc_test.go": test}
    result = branch.prove(base, go_side("right", publish_module(registry, "right", 2)))
    assert (result["verdict"], result["proving"]) == ("proven", ["calc_test.go::TestTwo"])


def publish_crate(registry, name, number):
    buffer = io.BytesIO()
    files = {"Cargo.toml": crate_manifest(name), "src/lib.rs": f"pub const N: i32 = {number};\n"}
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for path, text in files.items():
            member = tarfile.TarInfo(f"{name}-1.0.0/{path}")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    checksum = hashlib.sha256(buffer.getvalue()).hexdigest()
    entry = {"name": name, "vers": "1.0.0", "deps": [], "cksum": checksum, "features": {}}
    registry.files["/config.json"] = json.dumps({"dl": f"{registry.url}/crates"}).encode()
    registry.files[f"/{name[:2]}/{name[2:4]}/{name}"] = json.dumps(entry).encode()
    registry.files[f"/crates/{name}/1.0.0/download"] = buffer.getvalue()


def crate_manifest(name, dependencies=""):
    return f'[package]\nname = "{name}"\nversion = "1.0.0"\nedition = "2021"\n[dependencies]\n{dependencies}\n'


def rust_side(name):
    return {"Cargo.toml": crate_manifest("calc", f'{name} = "1"'), "src/lib.rs": f"pub const TWO: i32 = {name}::N;\n"}


def mirror(address):
    return f'[source.crates-io]\nreplace-with = "mirror"\n[source.mirror]\nregistry = "sparse+{address}/"\n'


@pytest.fixture
def rust_base(branch, registry):
    if not shutil.which("cargo"):
        pytest.skip("needs cargo")
    branch.env["HOME"] = str(Path.home())
    publish_crate(registry, "wrong", 3)
    publish_crate(registry, "right", 2)
    test = "#[test]\nfn two() {\n    assert_eq!(calc::TWO, 2);\n}\n"
    return rust_side("wrong") | {".cargo/config.toml": mirror(registry.url), "tests/two.rs": test}


def test_a_crate_that_a_change_adds_is_fetched(branch, rust_base):
    result = branch.prove(rust_base, rust_side("right"))
    assert (result["verdict"], result["proving"]) == ("proven", ["tests/two.rs::two"])


def test_a_forks_crate_names_no_address(repo, rust_base, registry):
    repo.commit(rust_base)
    dependencies = f'right = "1"\nplanted = {{ git = "{registry.url}/planted" }}'
    change = {
        "Cargo.toml": crate_manifest("calc", dependencies),
        ".cargo/config.toml": mirror(f"{registry.url}/planted"),
    }
    repo.comment("git-bob prove", on=repo.pull_request(change, fork=True), env={"HOME": str(Path.home())})
    paths = [request.path for request in registry.requests]
    assert "/crates/right/1.0.0/download" in paths
    assert not any("planted" in path for path in paths)
