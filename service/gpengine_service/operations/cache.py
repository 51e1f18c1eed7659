"""The in-memory cache of loaded models."""

import asyncio
from collections.abc import Callable

from cachetools import LRUCache

from gpengine import Model

# `Model.nbytes` counts arrays. This allows for the Python objects around them.
ENTRY_OVERHEAD_BYTES = 64 * 2**10
SLACK = 1.1  # for the gaps that evictions leave in the heap


class ModelCache:
    """The most recently used models, by id, up to a number of bytes.

    A ready model never changes, so an entry can't go stale. Only the event loop's thread may use
    the cache, which has no lock.
    """

    def __init__(self, load: Callable[[str], Model], most_bytes: int) -> None:
        capacity = max(most_bytes, 1)

        def size_of(model: Model) -> int:
            # A model that is too big takes the whole cache, or every request would factorise it.
            return min(int(SLACK * model.nbytes) + ENTRY_OVERHEAD_BYTES, capacity)

        self._load = load
        self._models: LRUCache[str, Model] = LRUCache(capacity, size_of)
        self._loading: dict[str, asyncio.Task[Model]] = {}

    async def get(self, model_id: str) -> Model:
        """The model, which is loaded in a thread unless it is cached."""
        if model_id in self._models:
            return self._models[model_id]
        # Requests that arrive during a load share it, and none of them can cancel it.
        if model_id not in self._loading:
            self._loading[model_id] = asyncio.create_task(self._fill(model_id))
        return await asyncio.shield(self._loading[model_id])

    def put(self, model_id: str, model: Model) -> None:
        self._models[model_id] = model

    def discard(self, model_id: str) -> None:
        self._models.pop(model_id, None)

    async def _fill(self, model_id: str) -> Model:
        try:
            model = await asyncio.to_thread(self._load, model_id)
            self.put(model_id, model)
            return model
        finally:
            del self._loading[model_id]
