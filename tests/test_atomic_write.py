"""Atomic file replacement."""

import os

import pytest

from nx_dcclp._atomic_write import make_temporary_path, write_atomically


@pytest.mark.skipif(os.name != "posix", reason="needs permissions and symbolic links")
@pytest.mark.parametrize("closes_file", [False, True])
def test_target_of_a_link_is_replaced_after_the_block_and_keeps_its_mode(closes_file, tmp_path):
    target = tmp_path / "target"
    target.write_text("old")
    target.chmod(0o440)
    link = tmp_path / "link"
    link.symlink_to(target)
    with write_atomically(link, make_temporary_path(link)) as file:
        file.write(b"new")
        if closes_file:
            file.close()
        assert target.read_text() == "old"
    assert link.is_symlink()
    assert target.read_text() == "new"
    assert target.stat().st_mode & 0o777 == 0o440
    assert sorted(os.listdir(tmp_path)) == ["link", "target"]


def test_exception_in_the_block_keeps_the_old_file(tmp_path):
    path = tmp_path / "file"
    path.write_text("old")
    with (
        pytest.raises(KeyboardInterrupt),
        write_atomically(path, make_temporary_path(path)) as file,
    ):
        file.write(b"new")
        raise KeyboardInterrupt
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_error_names_the_destination(tmp_path):
    path = tmp_path / "missing" / "file"
    with (
        pytest.raises(FileNotFoundError) as error,
        write_atomically(path, make_temporary_path(path)),
    ):
        pass
    assert error.value.filename == str(path)
