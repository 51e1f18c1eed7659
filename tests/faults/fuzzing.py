"""What the fuzz tests share. `FUZZ_SCALE=20` runs twenty times as many examples."""

import io
import os
import signal
import zipfile
from collections import Counter
from contextlib import contextmanager
from functools import wraps

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

from gpengine import InputError

SCALE = int(os.environ.get("FUZZ_SCALE", "1"))
HANG_CPU_SECONDS = 60
_outcomes = Counter()


class Hang(BaseException):
    """Not an Exception, which the readers would report as a damaged file."""


def examples(count, done):
    """Run a test on `count` examples, of which at least the share `done` must not be refused.

    Otherwise the test would pass if everything were refused, and would try only the first check.
    """

    def decorate(test):
        fuzz = settings(max_examples=count * SCALE, suppress_health_check=list(HealthCheck))(test)

        @wraps(fuzz)
        def fuzz_and_count(**fixtures):
            _outcomes.clear()
            fuzz(**fixtures)
            assert _outcomes["done"] >= done * _outcomes.total() > 0, _outcomes

        return fuzz_and_count

    return decorate


@contextmanager
def refused_or_done():
    """The block may raise an InputError that explains itself. Anything else, or a hang, fails."""

    def interrupt(*_):
        raise Hang

    before = signal.signal(signal.SIGVTALRM, interrupt)
    signal.setitimer(signal.ITIMER_VIRTUAL, HANG_CPU_SECONDS)
    try:
        yield
    except InputError as error:
        problems = error.errors
        _outcomes[problems[0].code] += 1
    else:
        _outcomes["done"] += 1
        return
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)
    assert problems
    assert all(problem.code and problem.message.encode() for problem in problems)


def unzipped(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(members, compression=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, member in members.items():
            archive.writestr(zipfile.ZipInfo(name), member, compression, compresslevel=1)
    return packed.getvalue()


@st.composite
def spliced(draw, content, pieces):
    """`content` with a few short stretches replaced by pieces."""
    for _ in range(draw(st.integers(1, 4))):
        start = draw(st.integers(0, len(content)))
        content = content[:start] + draw(pieces) + content[start + draw(st.integers(0, 8)) :]
    return content
