"""At the default limits, a body built to exhaust the server is refused in bounded memory.

Each is refused before the store is reached, so one kind of store is enough.
"""

import re
import sys
from pathlib import Path

import psutil
import pytest

from tests.faults import hostile
from tests.faults.workload import ASKED, all_models, table
from tests.service.harness import PLAIN, UNFORKED, Server, codes, errors_of

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads peak memory from /proc")

MOST_GROWTH_MIB = 512
# Parsed JSON takes up to 13 times its text, and this is nearly 64 MiB of it.
MOST_GROWTH_MIB_OF = {hostile.a_row_of_millions_of_keys: 1024}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("hostile"), UNFORKED) as running:
        running.fit(table(10), name="a", **PLAIN)
        # So that a regression fails its test and spares the machine.
        process = psutil.Process(running.process.pid)
        process.rlimit(psutil.RLIMIT_DATA, (process.memory_info().data + 3 * 2**30,) * 2)
        yield running
    assert "Traceback" not in running.log, running.log


def peak_mib(process):
    return int(re.search(r"VmHWM:\s+(\d+)", (process / "status").read_text())[1]) // 1024


@pytest.mark.parametrize("build", hostile.REQUESTS)
def test_it_is_refused_in_bounded_memory(server, build):
    process = Path("/proc", str(server.process.pid))
    (process / "clear_refs").write_text("5")  # the peak starts again from what is held now
    before = peak_mib(process)
    reply = server.post(**build())
    status, code = hostile.REQUESTS[build]
    assert set(codes(errors_of(reply, status))) == {code}
    assert peak_mib(process) - before < MOST_GROWTH_MIB_OF.get(build, MOST_GROWTH_MIB)
    assert len(server.predict("a", ASKED)) == len(ASKED)
    assert len(all_models(server)) == 1
