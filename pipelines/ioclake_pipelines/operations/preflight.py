"""Refusing wrong settings before any work starts."""

from ioclake.exports import parse_exports
from ioclake.settings import Settings
from ioclake.sources.feeds import subscribed
from ioclake_pipelines.service.feeds import FeedClient
from ioclake_pipelines.service.queries import QueryClient
from ioclake_pipelines.service.transport import checked_url


def check_settings(settings: Settings, *, feeds: bool = False, queries: bool = False) -> None:
    """Raises UsageError. The service's settings are checked only for the parts that will be used."""
    parse_exports(settings)
    subscribed(settings)
    if settings.webhook_url:
        checked_url(settings.webhook_url.reveal(), "IOCLAKE_WEBHOOK_URL", allow_http=settings.allow_http)
    if feeds:
        FeedClient(settings).close()
    if queries:
        QueryClient(settings).close()
