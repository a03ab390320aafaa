"""Notebooks run, and the Python session keeps its state."""

import io
import json
import re

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from PIL import Image

from support.model import call, finish, say
from support.packages import make_wheel

pytestmark = pytest.mark.sandbox

SHOW = "from PIL import Image\nImage.new('RGB', (30, 20), 'blue')"


def notebook(*cells, **metadata):
    return nbformat.writes(new_notebook(cells=list(cells), metadata=metadata)) + "\n"


def stale(source):
    return new_code_cell(source, execution_count=7, outputs=[new_output("stream", text="stale\n")])


def write(path, *cells):
    return call("write_file", path=path, content="".join(f"# %%\n{cell}\n\n" for cell in cells))


def outputs(repo, path):
    return [cell.get("outputs") for cell in json.loads(repo.delivered(path))["cells"]]


def pictures(repo, text):
    """The bytes behind each inline image, from the forge's own copy."""
    links = re.findall(rf"!\[picture\]\({repo.github.url}/octo/widgets/blob/(\w+)/(\S+)\?raw=true\)", text)
    return [Image.open(io.BytesIO(repo.git.read(commit, path))) for commit, path in links]


def test_a_new_notebook_runs_in_its_own_folder_and_is_committed_with_what_it_saved(repo):
    repo.commit({"analysis/data.txt": "21", ".gitignore": "*.tmp\n"})
    saving = (
        "open('result.txt', 'w').write(str(x)); open('cache.tmp', 'w').close(); open('big', 'w').truncate(60_000_000)"
    )
    run = repo.solve(
        write("analysis/a.ipynb", "x = 2 * int(open('data.txt').read())\nprint(x)", saving, SHOW), finish()
    )
    assert "executed without an error" in run.results[0]
    assert len(run.model[1].images) == 1
    assert run.log.count("Notebook: ") == 1
    assert repo.changed == ["analysis/a.ipynb", "analysis/result.txt"]
    assert "".join(outputs(repo, "analysis/a.ipynb")[0][0]["text"]) == "42\n"
    nbformat.validate(nbformat.reads(repo.delivered("analysis/a.ipynb").decode(), 4))

    body = repo.pull["body"]
    assert "| `execute analysis/a.ipynb` | not run | ✅ passed |" in body
    assert "`.gitignore` matches it: `analysis/cache.tmp`" in body
    assert "larger than 50 MB: `analysis/big`" in body
    assert [picture.getpixel((0, 0)) for picture in pictures(repo, body)] == [(0, 0, 255)]
    assert "+print(x)" in body
    assert "iVBOR" not in body + run.model[-1].text
    assert repo.git.branches == ["git-bob/issue-1", "main"]


def test_an_error_goes_back_with_cell_and_traceback_and_one_that_stays_makes_a_draft(repo):
    run = repo.solve(write("a.ipynb", SHOW, "1 / 0"), finish(), finish())
    assert all("Cell 2 of 2 failed" in result and "ZeroDivisionError" in result for result in run.results)
    assert "\x1b" not in run.model[-1].text
    assert run.model[1].images
    assert repo.pull["draft"]
    assert "**Checks fail.** New or changed, and failing: `execute a.ipynb`." in repo.pull["body"]


def test_what_an_earlier_version_saved_is_not_committed(repo):
    rename = call("edit_file", path="a.ipynb", old="first.txt", new="second.txt")
    repo.solve(write("a.ipynb", "open('first.txt', 'w').close()"), rename, finish())
    assert repo.changed == ["a.ipynb", "second.txt"]


def test_a_notebook_runs_again_if_what_it_uses_has_changed_and_sees_no_ignored_file(repo):
    repo.commit({".gitignore": "*.local\n"})
    helper = call("write_file", path="helper.py", content="X = 1\n")
    change = call("write_file", path="helper.py", content="X = open('x.local').read()\n") + call(
        "write_file", path="x.local", content="2"
    )
    run = repo.solve(helper + write("a.ipynb", "import helper"), change, finish(), finish())
    assert "FileNotFoundError" in run.results[-1]
    assert repo.pull["draft"]


def test_what_an_earlier_version_did_to_tracked_files_is_taken_back(repo):
    repo.commit({"n.txt": "1", "raw.txt": "raw"})
    code = "import pathlib\nn = pathlib.Path('n.txt'); n.write_text(n.read_text() + '0')\nopen('raw.txt', 'w')"
    repo.solve(
        write("a.ipynb", code), call("edit_file", path="a.ipynb", old="open('raw.txt', 'w')", new="pass"), finish()
    )
    assert (repo.changed, repo.delivered("n.txt")) == (["a.ipynb", "n.txt"], b"10")


def test_a_notebook_runs_again_after_another_has_changed_its_input(repo):
    repo.commit({"n.txt": "1"})
    prepare, analyse = "import shutil; shutil.copy('n.txt', 'mid.txt')", "1 / int(open('mid.txt').read())"
    zero = call("write_file", path="n.txt", content="0")
    run = repo.solve(write("prepare.ipynb", prepare), write("analyse.ipynb", analyse), zero + finish(), finish())
    assert ("ZeroDivisionError" in run.results[-1], repo.pull["draft"]) == (True, True)


def test_a_prose_edit_or_a_rename_runs_nothing(repo):
    original = notebook(new_markdown_cell("A tpyo."), stale("1 / 0"))
    repo.commit({"a.ipynb": original, "b.ipynb": original})
    edits = call("edit_file", path="a.ipynb", old="tpyo", new="typo") + call(
        "move_file", source="b.ipynb", target="c.ipynb"
    )
    run = repo.solve(edits, finish())
    assert "Notebook: " not in run.log
    assert repo.delivered("a.ipynb").decode() == original.replace("tpyo", "typo")


def test_run_this_notebook_keeps_ids_and_metadata(repo):
    spec = {"name": "conda-env-lab-py", "display_name": "Lab", "language": "python"}
    original = notebook(stale("print('fresh')"), kernelspec=spec)
    repo.commit({"a.ipynb": original})
    repo.comment("git-bob solve: run this notebook", call("run_notebook", path="a.ipynb"), finish())
    expected = original.replace("stale", "fresh").replace('count": 7', 'count": 1')
    assert repo.delivered("a.ipynb").decode().splitlines() == expected.splitlines()


def test_a_notebook_that_a_command_changed_runs_too_and_try_shows_its_plot(repo):
    repo.commit({"a.ipynb": notebook(stale(SHOW))})
    repo.comment("git-bob try", call("run", command="sed -i s/blue/red/ a.ipynb"), finish())
    assert [picture.getpixel((0, 0)) for picture in pictures(repo, repo.posts[0])] == [(255, 0, 0)]


def test_a_missing_kernel_is_named(repo):
    repo.commit({"r.ipynb": notebook(stale("1"), kernelspec={"name": "no-such", "display_name": "R", "language": "R"})})
    repo.solve(call("edit_file", path="r.ipynb", old="\n1", new="\n2"), finish())
    assert "`execute r.ipynb` could not run: The kernel no-such is not installed." in repo.pull["body"]


def test_a_review_reads_a_notebook_as_text(repo):
    repo.commit({"a.ipynb": (original := notebook(stale("mean = total / n")))})
    pull = repo.pull_request({"a.ipynb": original.replace("total / n", "total // n")})
    found = call("report_finding", path="a.ipynb", quote="total // n", severity="high", comment="It rounds down.")
    run = repo.comment("git-bob review", found, finish(), finish(), on=pull)
    assert "+\tmean = total // n\n" in run.model[0].text
    assert "cell_type" not in run.model[0].text
    assert (repo.github.review_comments, "It rounds down." in repo.github.reviews[0]["body"]) == ([], True)


def py(code):
    return call("python", code=code)


def test_the_python_session_keeps_state_shows_figures_and_shares_files(repo, index):
    make_wheel(index.folders[0], "tinylib", {"tinylib.py": "X = 5\n"})
    run = repo.solve(
        py("x = 20\nprint('set')"),
        call("write_file", path="n.txt", content="22") + call("install_packages", names=["tinylib"]),
        py(
            "import os, tinylib\nopen('sum.txt', 'w').write(str(x + int(open('n.txt').read())))\n"
            "os.remove('n.txt'); tinylib.X"
        ),
        py(SHOW),
        py("os.symlink('/etc/passwd', 'leak'); print([n for n in os.environ if 'KEY' in n or 'TOKEN' in n]); 1 / 0"),
        py("os._exit(1)"),
        py("x"),
        finish(),
    )
    first, _, _, files, _, error, crash, lost = run.results
    assert (first, files) == ("set", "5\n[Files changed: n.txt, sum.txt]")
    assert len(run.model[-1].images) == 1
    assert error.startswith("[]\n")
    assert ("ZeroDivisionError" in error, "leak was not kept" in error) == (True, True)
    assert ("has crashed" in crash, "NameError" in lost) == (True, True)
    assert (repo.changed, repo.delivered("sum.txt")) == (["sum.txt"], b"42")


def test_a_file_that_the_session_keeps_open_loses_nothing(repo):
    repo.solve(py("f = open('out.txt', 'w'); f.write('a'); f.flush()"), py("f.write('b'); f.close()"), finish())
    assert repo.delivered("out.txt") == b"ab"


def test_the_session_serves_an_answer_too_and_changes_nothing(repo):
    run = repo.comment("git-bob comment", py("from gcd import gcd; open('x', 'w'); gcd(12, 18)"), say("It gives 12."))
    assert run.results[0].startswith("12")
    assert repo.git.branches == ["main"]


PLOT = """\
import csv
import matplotlib.pyplot as plt
rows = list(csv.DictReader(open("growth.csv")))
plt.plot([float(row["hour"]) for row in rows], [float(row["cells"]) for row in rows])
plt.savefig("growth.png")
plt.show()"""


@pytest.mark.real
def test_plot_this_attached_csv_in_a_repository_without_packages(repo, index):
    repo.with_bare_python()
    url = repo.github.upload(b"hour,cells\n0,1\n1,2\n2,4\n", "growth.csv")
    repo.issue["body"] = f"Plot this: [growth.csv]({url})"
    run = repo.solve(
        call("download", url=url, path="growth.csv"),
        write("growth.ipynb", PLOT),
        call("install_packages", names=["matplotlib"]),
        call("run_notebook", path="growth.ipynb"),
        finish(),
    )
    assert "hour,cells\n0,1" in run.model[0].text
    assert "No module named 'matplotlib'" in run.results[1]
    assert len(run.model[-1].images) == 1
    assert (repo.changed, repo.pull["draft"]) == (["growth.csv", "growth.ipynb", "growth.png"], False)
    assert "image/png" in outputs(repo, "growth.ipynb")[0][0]["data"]
    assert len(pictures(repo, repo.pull["body"])) == 1
