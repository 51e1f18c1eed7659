"""Loaded models, up to a number of bytes."""

import asyncio
from collections import OrderedDict
from collections.abc import Callable

from gpengine import Model

# `Model.nbytes` counts arrays. This stands for the objects around them, which rule a tiny model.
ENTRY_OVERHEAD_BYTES = 64 * 2**10
SLACK = 1.1  # for the gaps that evictions leave in the heap


class ModelCache:
    """Keyed by id, and a ready model never changes, so an entry can't go stale.

    It belongs to the event loop's thread, and so needs no lock.
    """

    def __init__(self, load: Callable[[str], Model], most_bytes: int) -> None:
        self._load = load
        self._most_bytes = most_bytes
        self._entries: OrderedDict[str, tuple[Model, int]] = OrderedDict()
        self._loading: dict[str, asyncio.Task[Model]] = {}
        self.nbytes = 0

    async def get(self, model_id: str) -> Model:
        if entry := self._entries.get(model_id):
            self._entries.move_to_end(model_id)
            return entry[0]
        # Requests that arrive during a load share it, and none of them can cancel it.
        if model_id not in self._loading:
            self._loading[model_id] = asyncio.create_task(self._fill(model_id))
        return await asyncio.shield(self._loading[model_id])

    def put(self, model_id: str, model: Model) -> None:
        self.discard(model_id)
        size = int(SLACK * model.nbytes) + ENTRY_OVERHEAD_BYTES
        self._entries[model_id] = model, size
        self.nbytes += size
        # The newest stays even if it alone is too big, or every request would factorise it.
        while self.nbytes > self._most_bytes and len(self._entries) > 1:
            self.discard(next(iter(self._entries)))

    def discard(self, model_id: str) -> None:
        if entry := self._entries.pop(model_id, None):
            self.nbytes -= entry[1]

    async def _fill(self, model_id: str) -> Model:
        try:
            model = await asyncio.to_thread(self._load, model_id)
            self.put(model_id, model)
            return model
        finally:
            del self._loading[model_id]
