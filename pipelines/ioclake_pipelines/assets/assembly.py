"""Putting the assets, jobs, automation and resources together."""

import difflib
import os
from collections.abc import Mapping

import dagster as dg

from ioclake import calendar
from ioclake.errors import UsageError
from ioclake.settings import Settings, configured, environment_kept, parse_settings, variable
from ioclake.sources.feeds import FEEDS
from ioclake.storage import open_store
from ioclake.storage.warehouse import Warehouse
from ioclake_pipelines.assets import commands
from ioclake_pipelines.assets.feeds import feed_assets
from ioclake_pipelines.assets.jobs import Job, build_jobs
from ioclake_pipelines.assets.mount import SERVICE, WAREHOUSE, WEBHOOK, Mount
from ioclake_pipelines.assets.resources import SECRETS, ServiceResource, WarehouseResource, WebhookResource
from ioclake_pipelines.assets.schedules import build_schedules
from ioclake_pipelines.assets.sensors import build_sensors
from ioclake_pipelines.assets.warehouse import warehouse_assets
from ioclake_pipelines.feeds import gaps


def build_definitions(key_prefix: str | None = None, **settings: object) -> dg.Definitions:
    """ioclake's assets, jobs, schedules, sensors and resources, for `Definitions.merge`. Nothing is written.

    With `key_prefix`, asset keys are `[key_prefix, name]` and every other name starts with it. Each further argument
    is a setting, such as `home="/data/intel"` for IOCLAKE_HOME, and wins over the environment and `.env`. A secret is
    given as an `EnvVar`, or as None for none at all.
    """
    mount = Mount(key_prefix)
    _check_names(settings)
    variables = {variable(name): _as_text(name, value) for name, value in settings.items() if name not in SECRETS}
    with environment_kept():
        now = parse_settings(configured() | variables)
        home = open_store(now.home).location
        first_day = gaps.first_day(Warehouse.open(home)) if Warehouse.exists(home) else calendar.window_start()
    variables.pop(variable("home"), None)
    resources = {
        WAREHOUSE: WarehouseResource(home=home, variables=variables),
        SERVICE: ServiceResource(**{name: _secret(name, settings) for name in ServiceResource.model_fields}),
        WEBHOOK: WebhookResource(webhook_url=_secret("webhook_url", settings)),
    }
    partitions = dg.DailyPartitionsDefinition(start_date=str(first_day), timezone="UTC")
    jobs = build_jobs(mount) | {Job.COMMAND: commands.build_job(mount)}
    # No executor and no IO manager: those are the host's, and the assets keep their own files.
    return dg.Definitions(
        assets=[*(feed_assets(mount, feed, partitions) for feed in FEEDS), *warehouse_assets(mount)],
        jobs=jobs.values(),
        schedules=build_schedules(mount, jobs),
        sensors=build_sensors(mount, jobs, partitions, now.heal_seconds),
        resources={mount.name(key): resource for key, resource in resources.items()},
    )


def _check_names(settings: Mapping[str, object]) -> None:
    for name in settings.keys() - set(Settings.__struct_fields__):
        near = difflib.get_close_matches(name.lower(), Settings.__struct_fields__, n=1)
        remedy = f"Did you mean {near[0]}?" if near else "Write its name in lower case, without IOCLAKE_."
        raise UsageError(f"ioclake has no setting {name}. {remedy}")


def _as_text(name: str, value: object) -> str:
    if isinstance(value, dg.EnvVar):
        if (text := value.get_value()) is None:
            raise UsageError(f"{value.env_var_name} is not set, and ioclake's {name} is to be read from it.")
        return text
    if isinstance(value, list | tuple):
        return ",".join(_as_text(name, one) for one in value)
    return "" if value is None else str(value)


def _secret(name: str, settings: Mapping[str, object]) -> str | None:
    usual = variable(name)
    given = settings.get(name, dg.EnvVar(usual))
    if given is None:
        return ""
    if not isinstance(given, dg.EnvVar):
        raise UsageError(f'Give {name} as EnvVar("NAME"). Dagster would store the text itself, and show it in its UI.')
    return None if given.env_var_name == usual and usual not in os.environ else given
