import csv
import itertools
from pathlib import Path

import pyarrow as pa
import pytest

from truthsift.data.errors import InputError
from truthsift.data.folder import check_writable, read_record, replacing, write_record
from truthsift.data.results import write_csv


def write(folder, edition, names=("a", "b")):
    with replacing(folder) as draft:
        for name in names:
            (draft / name).write_text(edition)
        write_record(draft, {"edition": edition})


def visible(folder):
    return {path.name for path in folder.iterdir() if not path.name.startswith(".")}


def test_a_new_result_replaces_ours_and_leaves_the_users_files(tmp_path):
    write(tmp_path, "old")
    (tmp_path / "notes.txt").write_text("mine")
    write(tmp_path, "new", ["a"])
    assert visible(tmp_path) == {"a", "notes.txt", "run.json"}
    with pytest.raises(InputError, match="is not ours"):
        write(tmp_path, "newer", ["notes.txt"])
    assert (tmp_path / "notes.txt").read_text() == "mine"
    assert read_record(tmp_path)["edition"] == "new"


def test_a_folder_of_other_files_is_refused(tmp_path):
    (tmp_path / "run.json").write_text("{}")
    with pytest.raises(InputError, match="not a truthsift result"):
        check_writable(tmp_path)
    with pytest.raises(InputError, match="is not a folder"):
        check_writable(tmp_path / "run.json" / "out")


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "run.json").write_text('{"format_version": 99, "files": []}')
    with pytest.raises(InputError, match="newer truthsift"):
        read_record(tmp_path)


@pytest.mark.parametrize("last_rename", range(7))
def test_stopping_at_any_rename_leaves_one_whole_result(tmp_path, monkeypatch, last_rename):
    write(tmp_path, "old")
    rename, count = Path.rename, itertools.count()

    def stopping(path, target):
        if next(count) == last_rename:
            raise KeyboardInterrupt
        return rename(path, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "rename", stopping)
        write(tmp_path, "new")
    edition = read_record(tmp_path)["edition"]
    assert edition == ("new" if last_rename else "old")
    assert [(tmp_path / name).read_text() for name in "ab"] == [edition, edition]


def test_no_cell_is_a_formula(tmp_path):
    cells = ["=1+1", " @SUM(A1)", "-2+3", "\tx", "+cmd", "-3.5", "a=b", 'say "é"\nmore']
    write_csv(tmp_path / "t.csv", pa.table({"text": cells}))
    with (tmp_path / "t.csv").open(encoding="utf-8-sig", newline="") as file:
        read = [row["text"] for row in csv.DictReader(file)]
    assert read == [f"'{cell}" for cell in cells[:5]] + cells[5:]
