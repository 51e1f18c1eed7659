import asyncio
from types import SimpleNamespace

import pytest

from gpengine_service.operations.cache import ModelCache

MEGABYTE = 2**20


def loads_for(requests, most_bytes):
    """Which models get loaded, when each is a megabyte and each string of ids arrives at once."""
    loaded = []

    def load(model_id):
        loaded.append(model_id)
        return SimpleNamespace(id=model_id, nbytes=MEGABYTE)

    async def ask():
        cache = ModelCache(load, most_bytes)
        for together in requests:
            models = await asyncio.gather(*map(cache.get, together))
            assert [model.id for model in models] == list(together)

    asyncio.run(ask())
    return "".join(loaded)


def test_the_least_recently_used_model_is_evicted():
    assert loads_for("abacab", 2.5 * MEGABYTE) == "abcb"


def test_requests_at_once_share_a_load():
    assert loads_for(["aaaa"], 2.5 * MEGABYTE) == "a"


def test_a_model_over_the_bound_stays_until_another_is_wanted():
    assert loads_for("aaba", 0) == loads_for("aaba", MEGABYTE / 2) == "aba"


def test_a_discarded_model_is_loaded_again():
    async def ask():
        cache = ModelCache(lambda _model_id: SimpleNamespace(nbytes=1), MEGABYTE)
        cache.put("a", first := SimpleNamespace(nbytes=1))
        assert await cache.get("a") is first
        cache.discard("a")
        assert await cache.get("a") is not first

    asyncio.run(ask())


def test_a_failed_load_is_tried_again():
    outcomes = [None, SimpleNamespace(nbytes=1)]

    def load(_model_id):
        if (model := outcomes.pop(0)) is None:
            raise MemoryError
        return model

    async def ask():
        cache = ModelCache(load, MEGABYTE)
        with pytest.raises(MemoryError):
            await cache.get("a")
        return await cache.get("a")

    assert asyncio.run(ask()).nbytes == 1
