"""Changes from many connections at once. On PostgreSQL they really do overlap."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

from gpengine_service.errors import ConflictError, TooManyRequestsError
from gpengine_service.settings import Settings
from gpengine_service.store import (
    AliasStore,
    Database,
    DiagnosticsStore,
    FitStore,
    ModelStore,
    Ref,
    Status,
    tombstone,
)

ROUNDS = 25


def at_once(*steps):
    """Each step's result, from threads that start together."""
    barrier = threading.Barrier(len(steps))

    def run(step):
        barrier.wait()
        return step()

    with ThreadPoolExecutor(len(steps)) as pool:
        return list(pool.map(run, steps))


def test_versions_are_distinct_and_each_sees_the_one_before(database):
    store, heads = ModelStore(database), []

    def add():
        return store.add("a", {}, plan=b"plan", admit=heads.append).version

    assert sorted(at_once(*[add] * 20)) == list(range(1, 21))
    assert [head and head.model.version for head in heads] == [None, *range(1, 20)]


def test_the_queue_never_passes_its_bound(database):
    store = ModelStore(database, most_queued=3)

    def add():
        with suppress(TooManyRequestsError):
            return store.add(None, {}, plan=b"plan")

    accepted = [model for model in at_once(*[add] * 12) if model]
    assert len(accepted) == len(store.newest(20, None, None)) == 3
    assert store.add(None, {}, artifact=b"an import needs no fit")
    FitStore(database).start(accepted[0].id)
    assert add()


def test_an_alias_and_a_deletion_never_both_succeed(database):
    store, aliases = ModelStore(database), AliasStore(database)

    def race(model):
        def delete():
            with suppress(ConflictError):
                store.delete(model.id)
                return True
            return False

        return at_once(lambda: aliases.point("live", model), delete)

    for _ in range(ROUNDS):
        model = store.add("a", {}, artifact=b"1")
        pointed, deleted = race(model)
        assert pointed != deleted
        assert (store.find(Ref(id=model.id)) is None) == deleted


def test_a_deletion_wins_over_a_fit_that_is_just_ending(database):
    store, fits, erased = ModelStore(database), FitStore(database), tombstone.description({})

    def race(model_id):
        at_once(
            lambda: fits.finish(model_id, {"fit": {"seconds": 1}}, b"artifact"),
            lambda: store.delete(model_id),
        )

    for _ in range(ROUNDS):
        model = store.add("a", {}, plan=b"plan")
        race(model.id)
        left = store.find(Ref(id=model.id))
        assert left is None or (left.status, left.description) == (Status.CANCELLED, erased)
        assert store.artifact_or_plan(model.id) is None


def test_diagnostics_are_not_left_waiting_for_a_deleted_model(database):
    store, diagnostics = ModelStore(database), DiagnosticsStore(database)

    def race(model_id):
        at_once(lambda: diagnostics.ask_for(model_id, ["a", "b"]), lambda: store.delete(model_id))

    for _ in range(ROUNDS):
        race(store.add("a", {}, artifact=b"1").id)
    assert diagnostics.unfinished() == []


def test_a_new_database_is_migrated_once(postgres):
    settings = Settings(database_url=postgres.new_database())

    def start_and_add():
        with closing(Database(settings)) as database:
            database.migrate()
            return ModelStore(database).add("a", {}, plan=b"plan").version

    assert sorted(at_once(*[start_and_add] * 4)) == [1, 2, 3, 4]
