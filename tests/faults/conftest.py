import os

from tests.service.conftest import new_store

__all__ = ["new_store"]

collect_ignore_glob = [] if os.name == "posix" else ["test_*.py"]  # they all use signals
