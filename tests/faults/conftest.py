import os

from tests.service.conftest import new_store, store_kind

__all__ = ["new_store", "store_kind"]

collect_ignore_glob = [] if os.name == "posix" else ["test_*.py"]  # they all use signals
