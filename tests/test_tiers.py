from tests.conftest import SLOW, TESTS


def test_every_slow_path_exists():
    """A file that has moved would otherwise join the quick tests unnoticed."""
    assert [name for name in SLOW if not (TESTS / name).exists()] == []
