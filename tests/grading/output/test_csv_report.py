import os

import pytest

from mordor_lab.grading.output import csv_report


def test_overlapping_writes_do_not_mix_rows(tmp_path, monkeypatch):
    path = tmp_path / "scores.csv"

    def write_around_second_run(results, file):
        file.write("first ")
        file.flush()
        monkeypatch.undo()
        csv_report.write_csv([], path)
        assert path.read_text("utf-8-sig").startswith('"path","total"')
        file.write("run")

    monkeypatch.setattr(csv_report, "write_rows", write_around_second_run)
    csv_report.write_csv([], path)
    assert path.read_text("utf-8-sig") == "first run"
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.skipif(os.name != "posix", reason="Windows has no such permissions")
def test_new_csv_follows_umask(tmp_path):
    path = tmp_path / "scores.csv"
    original_umask = os.umask(0o027)
    try:
        csv_report.write_csv([], path)
    finally:
        os.umask(original_umask)
    assert path.stat().st_mode & 0o777 == 0o640
