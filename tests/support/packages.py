"""Packages that tests make, and servers on loopback that offer them."""

import io
import json
import subprocess
import sys
import sysconfig
import tarfile
import venv
import zipfile
from pathlib import Path

from support.server import Response, Server


def make_wheel(folder, name, files, version="1.0", requires=(), entry_points=""):
    stem = f"{name.replace('-', '_')}-{version}"
    needs = "".join(f"Requires-Dist: {item}\n" for item in requires)
    contents = files | {
        f"{stem}.dist-info/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{needs}",
        f"{stem}.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{stem}.dist-info/entry_points.txt": entry_points,
    }
    record = f"{stem}.dist-info/RECORD"
    folder.mkdir(exist_ok=True)
    with zipfile.ZipFile(path := folder / f"{stem}-py3-none-any.whl", "w") as wheel:
        for member, text in (contents | {record: "".join(f"{item},,\n" for item in (*contents, record))}).items():
            wheel.writestr(member, text)
    return path


def install(target, *sources):
    """Install with pip, from no index, into a folder for PYTHONPATH."""
    options = ["--quiet", "--isolated", "--no-index", "--no-deps", "--no-build-isolation", "--target", target]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, *sources], check=True, capture_output=True)
    return str(target)


def python_with_only_pytest(folder):
    """A virtual environment that has pytest, and none of its plugins."""
    venv.create(folder, symlinks=True)
    packages = next(folder.glob("lib/*/site-packages"))
    wanted = ("pytest", "_pytest", "pluggy", "iniconfig", "packaging", "pygments", "py.py")
    for path in Path(sysconfig.get_path("purelib")).iterdir():
        if path.name.partition("-")[0] in wanted:
            (packages / path.name).symlink_to(path)
    return folder


class Index(Server):
    """Serves the files of some folders as a simple repository."""

    def __init__(self, *folders):
        super().__init__()
        self.folders, self.requests = folders, []
        # The time of each file's upload. Only the JSON form of an index gives those, so it is served if there are any.
        self.uploaded = {}
        self.hooks.append(self.requests.append)

    def handle(self, request):
        kind, name = request.path.strip("/").split("/")
        files = {path.name: path for folder in self.folders for path in folder.glob("*-*")}
        if kind == "files":
            return Response(200, files[name].read_bytes(), {"Content-Type": "application/octet-stream"})
        fitting = [file for file in files if file.lower().startswith(f"{name.replace('-', '_')}-")]
        if self.uploaded:
            listed = [
                {"filename": file, "url": f"/files/{file}", "hashes": {}, "upload-time": self.uploaded[file]}
                for file in fitting
            ]
            page = json.dumps({"meta": {"api-version": "1.1"}, "name": name, "files": listed}).encode()
            return Response(200, page, {"Content-Type": "application/vnd.pypi.simple.v1+json"})
        links = "".join(f'<a href="/files/{file}">{file}</a>' for file in fitting)
        return Response(200 if fitting else 404, f"<!DOCTYPE html>{links}".encode(), {"Content-Type": "text/html"})


class Registry(Server):
    """A stand-in for npm's registry."""

    def __init__(self):
        super().__init__()
        self.replies, self.requests = {}, []
        self.hooks.append(self.requests.append)

    def publish(self, name, files, version="1.0.0", **fields):
        manifest = {"name": name, "version": version, **fields}
        buffer = io.BytesIO()
        with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
            for path, text in (files | {"package.json": json.dumps(manifest)}).items():
                member = tarfile.TarInfo(f"package/{path}")
                member.size = len(text.encode())
                archive.addfile(member, io.BytesIO(text.encode()))
        self.replies[f"/{name}-{version}.tgz"] = buffer.getvalue()
        versions = self.replies.get(f"/{name}", {}).get("versions", {})
        versions[version] = manifest | {"dist": {"tarball": f"{self.url}/{name}-{version}.tgz"}}
        self.replies[f"/{name}"] = {"name": name, "dist-tags": {"latest": version}, "versions": versions}

    def handle(self, request):
        if request.path not in self.replies:
            return Response(404, {"error": "Not found"})
        return Response(200, self.replies[request.path])
