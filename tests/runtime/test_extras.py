import pytest

from coterie.runtime.extras import MissingExtraError, import_extra


def test_an_installed_module_is_returned():
    assert import_extra("os.path", "plot", "Drawing").basename("a/b") == "b"


def test_a_missing_one_names_the_command():
    with pytest.raises(
        MissingExtraError, match=r'Drawing needs absent, .*: pip install .*"matplotlib'
    ):
        import_extra("absent.pyplot", "plot", "Drawing")


def test_a_broken_one_keeps_its_own_error(tmp_path, monkeypatch):
    (tmp_path / "broken.py").write_text("import absent")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(ModuleNotFoundError, match="absent"):
        import_extra("broken", "plot", "Drawing")
