"""`build_definitions` for a `defs.yaml`."""

from pathlib import Path
from typing import Any

import dagster as dg
from pydantic import Field

from ioclake.errors import UsageError
from ioclake_pipelines.assets.assembly import build_definitions
from ioclake_pipelines.assets.resources import SECRETS


class IoclakeComponent(dg.Component, dg.Model, dg.Resolvable):
    """Keeps a threat-intelligence feed as Parquet, and enriches it on a budget.

    Whatever is left out is read from the IOCLAKE_ variables, in the environment or `.env`.
    """

    key_prefix: str | None = Field(None, description="Asset keys become [key_prefix, name]; other names start with it.")
    home: str | None = Field(
        None, description="The warehouse: s3://bucket/prefix, or a folder from the project's root."
    )
    api_key_env: str | None = Field(None, description="The name of the variable that holds the key.")
    feed_token_env: str | None = Field(None, description="The name of the variable that holds the feed token.")
    webhook_url_env: str | None = Field(None, description="The name of the variable that holds the webhook's address.")
    settings: dict[str, Any] = Field({}, description="Other settings, such as `budget_file: 500`.")

    def build_defs(self, context: dg.ComponentLoadContext) -> dg.Definitions:
        settings = dict(self.settings)
        for name in SECRETS:
            if settings.get(name) is not None:
                raise UsageError(f"Dagster would show {name} in its UI. Give the name of its variable as {name}_env.")
            if variable := getattr(self, f"{name}_env"):
                settings[name] = dg.EnvVar(variable)
        if home := self.home or settings.get("home"):
            settings["home"] = home if "://" in home else context.project_root / Path(home).expanduser()
        return build_definitions(self.key_prefix, **settings)
