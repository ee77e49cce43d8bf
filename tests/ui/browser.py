"""Pressing the buttons of Dagster's UI in Chromium."""

import re
import shutil
from contextlib import contextmanager

import duckdb

from tests.cluster.servers import free_ports
from tests.daemon import is_idle, start_ui
from tests.lake import wait_for

_NOT_BY_HAND = {"dagster/backfill", "dagster/sensor_name", "dagster/schedule_name"}


@contextmanager
def chromium():
    """Yields a page, which may load nothing from outside this machine."""
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "this test needs chromium on PATH"
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program).new_page(viewport={"width": 1400, "height": 760})
        page.set_default_timeout(120_000)
        outside = []
        page.route(
            lambda url: not url.startswith("http://127.0.0.1:"),
            lambda route: (outside.append(route.request.url), route.abort()),
        )
        yield page
        assert outside == []


def expect(locator):
    """An assertion that waits, since the parts of a page arrive one by one."""
    from playwright import sync_api

    sync_api.expect.set_options(timeout=120_000)
    return sync_api.expect(locator)


class Ui:
    def __init__(self, page, lake, sim, instance, alerts):
        self.page, self.lake, self.sim, self.instance, self.alerts = page, lake, sim, instance, alerts
        (self.port,) = free_ports(1)
        self.url = f"http://127.0.0.1:{self.port}"
        self.start()

    def start(self):
        self.process, self.link = start_ui(self.lake, self.port)

    def see(self, path, *texts):
        self.page.goto(self.url + path)
        for text in texts:
            self.page.get_by_text(text).first.wait_for()

    def press(self, name, role="button"):
        self.page.get_by_role(role, name=name).first.click()

    def launch(self, button, role="button"):
        """Returns the id of the run or backfill."""

        def launched():
            runs = self.instance.get_runs()
            by_hand = [run.run_id for run in runs if run.parent_run_id or not run.tags.keys() & _NOT_BY_HAND]
            return {*by_hand, *(backfill.backfill_id for backfill in self.instance.get_backfills())}

        before = launched()
        self.press(button, role)
        (new,) = wait_for(lambda: self.page.wait_for_timeout(300) or launched() - before, 300)
        return new

    def materialize(self, path, days):
        self.see(path)
        self.press("Materialize")
        self.page.get_by_role("dialog").get_by_role("textbox").first.fill(str(days))
        self.page.keyboard.press("Enter")
        return self.launch(re.compile("^Launch"))

    def settle(self, condition=lambda: True):
        self.page.goto("about:blank")  # its polling would take a core from the runs
        wait_for(lambda: condition() and is_idle(self.instance), 900)

    def outcome(self, launched):
        """The status in which a run or backfill ended."""
        if run := self.instance.get_run_by_id(launched):
            self.settle(lambda: self.instance.get_run_by_id(run.run_id).is_finished)
            return self.instance.get_run_by_id(launched).status.value
        self.settle(lambda: self.instance.get_backfill(launched).status.value != "REQUESTED")
        return self.instance.get_backfill(launched).status.value

    def statuses(self):
        """As a reader of catalog.duckdb sees them."""
        with duckdb.connect(self.lake.home / "catalog.duckdb", read_only=True) as connection:
            rows = connection.execute("SELECT feed, feed_date, status FROM feed_days").fetchall()
        return {(feed, day): status for feed, day, status in rows}

    def requests(self, day):
        return sum(request.subject == day for request in self.sim.requests)
