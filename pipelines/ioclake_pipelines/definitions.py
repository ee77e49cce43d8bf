"""The Dagster code location: `workspace.yaml` points here."""

import dagster as dg

from ioclake.settings import load_settings
from ioclake_pipelines.assets.assembly import build_definitions
from ioclake_pipelines.assets.resources import Site
from ioclake_pipelines.feeds.gaps import first_day


def _load() -> dg.Definitions:
    site = Site(load_settings())
    return build_definitions(site, first_day(site.warehouse))


defs = _load()
