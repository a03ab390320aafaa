"""`git-bob deploy`, against a real pypiserver."""

import base64
import hashlib
import zipfile

import pytest

from support.harness import BIN
from support.processes import free_port, serving

PASSWORD = "upload-password-123"
PROJECT = {
    "pyproject.toml": '[project]\nname = "widgets"\nversion = "1.2.0"\n'
    '[tool.setuptools]\npy-modules = ["gcd", "seen"]\n',
    "setup.py": "import os, setuptools\nopen('seen.py', 'w').write(repr(os.environ))\nsetuptools.setup()\n",
}


@pytest.fixture
def uploads(repo, index):
    """The folder of a pypiserver that the job uploads to."""
    folder, port, passwords = repo.folder / "uploads", free_port(), repo.folder / "htpasswd"
    folder.mkdir()
    passwords.write_text("ci:{SHA}" + base64.b64encode(hashlib.sha1(PASSWORD.encode()).digest()).decode())
    url = f"http://127.0.0.1:{port}/"
    repo.env |= {"TWINE_REPOSITORY_URL": url, "TWINE_USERNAME": "ci", "TWINE_PASSWORD": PASSWORD}
    command = [BIN / "pypi-server", "run", "-i", "127.0.0.1", "-p", port, "-P", passwords, "--disable-fallback", folder]
    with serving(command, url, repo.folder / "pypiserver.log"):
        yield folder


def deploy(repo, **options):
    run = repo.comment("git-bob deploy", **{"author": "owner"} | options)
    assert run.model == []
    return run


def test_deploy_needs_admin_permission(repo):
    assert deploy(repo, author="maintainer", env={"TWINE_PASSWORD": PASSWORD}).outputs["outcome"] == "refused"
    assert "Only administrators" in repo.posts[0]


def test_a_missing_secret_is_named(repo):
    assert deploy(repo, env={"TWINE_PASSWORD": ""}).code == 1
    assert "Add the repository secret `TWINE_PASSWORD`, and pass it in the workflow." in repo.posts[0]


@pytest.mark.sandbox
@pytest.mark.real
def test_the_default_branch_is_built_without_secrets_and_uploaded_once(repo, uploads):
    repo.commit(PROJECT)
    pull = repo.pull_request({"pyproject.toml": PROJECT["pyproject.toml"].replace("1.2.0", "9")})
    assert deploy(repo, on=pull).outputs["outcome"] == "deployed"
    names = ["widgets-1.2.0-py3-none-any.whl", "widgets-1.2.0.tar.gz"]
    assert sorted(path.name for path in uploads.iterdir()) == names
    assert repo.posts[0].startswith("Uploaded `widgets` `1.2.0`")
    assert all(name in repo.posts[0] for name in names)
    seen = zipfile.ZipFile(uploads / names[0]).read("seen.py").decode()
    assert ("PATH" in seen, "TWINE" in seen, "TOKEN" in seen) == (True, False, False)

    assert deploy(repo).code == 1
    assert "`widgets` `1.2.0` is on the index already. Raise the version" in repo.posts[1]


@pytest.mark.sandbox
@pytest.mark.real
def test_a_wrong_password_and_a_failed_build_are_explained(repo, uploads):
    repo.commit(PROJECT)
    assert deploy(repo, env={"TWINE_PASSWORD": "wrong-password"}).code == 1
    assert "The index refused the login" in repo.posts[0]
    repo.commit({"setup.py": "raise SystemExit('no compiler')"})
    assert deploy(repo).code == 1
    assert "The build failed, so nothing was uploaded" in repo.posts[1]
    assert "no compiler" in repo.posts[1]
    assert list(uploads.iterdir()) == []


@pytest.mark.sandbox
@pytest.mark.real
def test_a_release_has_the_hidden_files_and_the_version_of_its_tag(repo, uploads):
    describe = "subprocess.check_output(['git', 'describe', '--tags'], text=True).strip()"
    script = f"""# Takes its version from git, as setuptools_scm does.
import os, setuptools, subprocess
version = open("PKG-INFO").read().split("Version: ")[2].split()[0] if os.path.exists("PKG-INFO") else {describe}
setuptools.setup(name="widgets", version=version, py_modules=["gcd"])
"""
    repo.git.git(
        "tag", "--annotate", "--message=Release", "3.1", repo.commit({"setup.py": script, ".gitbobignore": "gcd.py"})
    )
    deploy(repo)
    assert "gcd.py" in zipfile.ZipFile(uploads / "widgets-3.1-py3-none-any.whl").namelist()


@pytest.mark.parametrize(
    ("text", "outcome"),
    [("Please don't run git-bob deploy yet", "ignored"), ("Please don't run @git-bob deploy yet", "answered")],
)
def test_talk_about_deploy_builds_and_uploads_nothing(repo, uploads, text, outcome):
    repo.commit(PROJECT)
    run = repo.comment(text, author="owner")
    assert (run.code, run.outputs["outcome"], list(uploads.iterdir())) == (0, outcome, [])
    assert ["write `git-bob deploy` as a comment of its own" in post for post in repo.posts] == [True] * text.count("@")
