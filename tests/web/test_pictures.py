import re

from docs.generate.pictures import take_pictures
from tests.service.harness import PROJECT


def test_the_guides_steps_lead_to_the_pictures_that_they_show(page, tmp_path):
    take_pictures(page, tmp_path)
    manual = "".join(path.read_text("utf-8") for path in PROJECT.glob("docs/*.md"))
    shown = set(re.findall(r"\(pictures/(.*?)\)", manual))
    assert shown == {path.name for path in tmp_path.glob("*.png")}
