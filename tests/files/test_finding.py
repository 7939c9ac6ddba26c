import os
import stat
from pathlib import Path

import pytest

from palette_bary import (
    UsageError,
    average,
)
from tests.helpers import cli, photo, save, save_all

TINY = photo(shrink=20)


def planned(inputs, **options):
    return [
        str(file.output) for file in average(inputs, dry_run=True, output="out", **options).files
    ]


def test_a_directory_keeps_its_tree_in_natural_order():
    for name in ("f10.png", "f2.png", "sub/f1.png", ".hidden.png", ".cache/f3.png"):
        save(TINY, f"in/{name}")
    save(TINY, "in/bare", format="PNG")
    Path("in/notes.txt").write_text("hello")
    assert planned("in") == ["out/bare", "out/f2.png", "out/f10.png"]
    assert planned("in", recursive=True, format="jpg") == [
        "out/bare.jpg",
        "out/f2.jpg",
        "out/f10.jpg",
        "out/sub/f1.jpg",
    ]
    assert planned("in/**/f1*.png") == ["out/f10.png", "out/sub/f1.png"]
    assert average("in", dry_run=True).non_images == 1
    assert not Path("out").exists()


def test_several_directories_go_under_their_own_names():
    save(TINY, "a/x.png"), save(TINY, "trip [1]/x.png")
    assert planned(["a", "trip [1]/"]) == ["out/a/x.png", "out/trip [1]/x.png"]
    save(TINY, "trip [1]/y[2].png"), save(TINY, "trip [1]/y2.png")
    assert planned(["trip [1]/x*", "trip [1]/y[2].png"]) == ["out/x.png", "out/y[2].png"]


def test_the_output_directory_is_passed_over():
    save_all([TINY, TINY], "."), save(TINY, "out/old.png")
    assert planned(".", recursive=True) == planned("**/*.png") == ["out/0.png", "out/1.png"]


def test_a_drive_without_inode_numbers_has_more_than_one_file(monkeypatch):
    real_stat = Path.stat

    def without_inode(path, **options):
        values = list(real_stat(path, **options))
        values[stat.ST_INO] = 0
        return os.stat_result(values)

    save(TINY, "in/a.png"), save(TINY, "in/sub/b.png"), save(TINY, "out/a.png")
    monkeypatch.setattr(Path, "stat", without_inode)
    assert planned("in", recursive=True, overwrite=True) == ["out/a.png", "out/sub/b.png"]
    with pytest.raises(UsageError, match="would overwrite the input"):
        average("in", recursive=True, output="new/../IN/../in", overwrite=True)


def test_a_tilde_is_the_home_directory_where_no_shell_expands_it(monkeypatch, tmp_path):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    save_all([TINY, TINY[::-1]], "home/in")
    assert cli("average", "~/in", "--output=~/out", "--preview", "~/sheet.png").exit_code == 0
    assert sorted(os.listdir("home")) == ["in", "out", "sheet.png"] and os.listdir() == ["home"]
