import os
import resource
import stat

import pytest

import gpengine
from gpengine.storage.files import replacing
from tests.simulated import curve


@pytest.fixture
def good(tmp_path):
    path = tmp_path / "model.zip"
    path.write_bytes(b"good")
    return path


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(good):
    def interrupted():
        with replacing(good) as out:
            out.write(b"half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert [path.read_bytes() for path in good.parent.iterdir()] == [b"good"]


@pytest.mark.parametrize("method", ["save", "save_report"])
def test_a_save_that_runs_out_of_room_keeps_the_good_file(good, method):
    model = gpengine.fit(curve(12), "y", kernel="rbf", mean="constant")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, before[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            getattr(model, method)(good)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert [path.read_bytes() for path in good.parent.iterdir()] == [b"good"]


@pytest.mark.parametrize("method", ["save", "save_report"])
def test_nothing_is_saved_under_a_tables_name(tmp_path, method):
    model = gpengine.fit(curve(12), "y", kernel="rbf", mean="constant")
    (tmp_path / "results.csv").write_text("x,y\n1,2\n")
    (tmp_path / "link.zip").symlink_to("results.csv")
    for name in ("results.csv", "link.zip", "new.tsv", "new.XLSX"):
        with pytest.raises(gpengine.InputError, match="a table's name"):
            getattr(model, method)(tmp_path / name)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["x,y\n1,2\n"] * 2


def test_permissions_and_links_are_kept(good):
    good.chmod(0o640)
    link = good.with_name("latest.zip")
    link.symlink_to(good)
    with replacing(link) as out:
        out.write(b"better")
    assert link.is_symlink()
    assert (good.read_bytes(), stat.S_IMODE(good.stat().st_mode)) == (b"better", 0o640)


def test_a_missing_folder_is_reported_by_the_name_given(tmp_path):
    with (
        pytest.raises(FileNotFoundError, match=r"absent/a\.zip"),
        replacing(tmp_path / "absent/a.zip"),
    ):
        pass


def test_a_pipe_is_written_directly(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    with replacing(pipe) as out:
        out.write(b"through")
    assert os.read(reader, 100) == b"through"
    os.close(reader)
