import re

import numpy as np
import pytest

from gpengine.diagnostics.verdicts import about_labs, verdict


@pytest.mark.parametrize("worse", [[1, 1, 9, 9, 9, 9], [0.1, 0.1, 0.1, 0.1, 0.1, 30]])
def test_an_error_never_falls_by_more_than_all_of_it(worse):
    found = verdict(about_labs("lab")["pooled"], np.full(6, 0.1), np.array(worse), np.arange(6))
    assert -found["difference"]["lower"] > np.mean(worse)
    assert all(int(share) <= 100 for share in re.findall(r"(\d+)%", found["message"]))
