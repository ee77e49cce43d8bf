"""The brief as Chromium lays it out."""

import shutil
from itertools import pairwise

import pytest

from ioclake.brief.page import write_brief
from tests.lake import ago

pytestmark = pytest.mark.system

BOXES = "nodes => nodes.map(node => node.getBoundingClientRect().toJSON()).filter(box => box.width)"


@pytest.mark.parametrize("width", [320, 390, 861, 1280])
def test_everything_is_on_the_screen_and_can_be_read(ours, tmp_path, width):
    from playwright.sync_api import sync_playwright

    write_brief(ours.warehouse, ours.settings, tmp_path / "brief.html")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_viewport_size({"width": width, "height": 800})
        page.goto((tmp_path / "brief.html").as_uri())

        def boxes(selector):
            return page.eval_on_selector_all(selector, BOXES)

        assert page.evaluate("document.documentElement.scrollWidth") == width
        assert all(box["left"] >= 0 and box["right"] <= width for box in boxes("main *"))
        assert boxes("#sightings code")[0]["width"] > 250
        for chart in ("#days", "#coverage"):
            assert page.locator(f"{chart} .date").first.text_content() == f"{ago(1).day} {ago(1):%b}"
            dates = boxes(f"{chart} .date")
            assert len(dates) >= 4
            assert all(box["height"] >= 12 for box in dates)
            assert all(earlier["right"] < later["left"] for later, earlier in pairwise(dates))
