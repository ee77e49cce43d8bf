"""What the assets work with: the warehouse, the service's credentials and the webhook's address."""

from typing import Any

import dagster as dg
import duckdb
from msgspec.structs import replace
from pydantic import Field

from ioclake.catalog.views import commented_views
from ioclake.settings import Secret, Settings, configured, environment_kept, parse_settings, variable
from ioclake.storage.warehouse import Warehouse


def _secret(setting: str) -> Any:
    return Field(None, repr=False, description=f"By default {variable(setting)}, from the environment or `.env`.")


class WarehouseResource(dg.ConfigurableResource["WarehouseResource"]):
    """An ioclake warehouse. `connect()` opens it for queries."""

    home: str = Field(description="A folder, or s3://bucket/prefix.")
    variables: dict[str, str] = Field({}, description="IOCLAKE_ settings that win over the environment and `.env`.")

    def connect(self) -> duckdb.DuckDBPyConnection:
        """A connection in memory with every view and macro. It takes no lock, and sees what is published now."""
        with environment_kept():
            settings = self.get_settings()  # first, since it exports the AWS variables of `.env`
            return commented_views(Warehouse.open(settings.home), settings)

    def create(self) -> Warehouse:
        return Warehouse.create(self.get_settings().home)

    def get_settings(self) -> Settings:
        """All but the secrets."""
        settings = parse_settings(configured() | self.variables)
        return replace(settings, home=self.home, **dict.fromkeys(SECRETS))


class SecretsResource(dg.ConfigurableResource["SecretsResource"]):
    """Each field is the secret setting of its name. `EnvVar` has no default and reads no `.env`, so None does both."""

    def added_to(self, settings: Settings) -> Settings:
        usual, secrets = configured(), {}
        for name in type(self).model_fields:
            given = getattr(self, name)
            text = (usual.get(variable(name), "") if given is None else given).strip()
            secrets[name] = Secret(text) if text else None
        return replace(settings, **secrets)


class ServiceResource(SecretsResource):
    """The credentials for the threat-intelligence service."""

    api_key: str | None = _secret("api_key")
    feed_token: str | None = _secret("feed_token")


class WebhookResource(SecretsResource):
    """The Slack-compatible webhook that hears of whatever needs a person."""

    webhook_url: str | None = _secret("webhook_url")


SECRETS = (*ServiceResource.model_fields, *WebhookResource.model_fields)
