"""One-off messages, such as a command's failure, kept until the webhook has taken them."""

from contextlib import suppress
from secrets import token_hex

from ioclake import calendar
from ioclake.errors import IoclakeError
from ioclake.settings import Settings
from ioclake.storage.warehouse import Warehouse
from ioclake_pipelines.alerts.webhook import send_alert

_OUTBOX = "commits/alerts/outbox/"


def send_or_keep(warehouse: Warehouse, settings: Settings, message: str) -> None:
    """Sending comes first, since the news may be that the warehouse cannot be written. Raises if it is not sent."""
    try:
        send_alert(settings, message)
    except IoclakeError:
        now = calendar.now()
        with suppress(OSError):
            key = f"{_OUTBOX}{now:%Y%m%dT%H%M%S%f}-{token_hex(4)}.json"
            warehouse.commit(key, f"Delayed since {now:%Y-%m-%d %H:%M} UTC. {message}")
        raise


def send_kept(warehouse: Warehouse, settings: Settings) -> None:
    if settings.webhook_url is None or not any(warehouse.store.keys(_OUTBOX)):
        return
    with warehouse.store.lock("alerts-outbox"):
        for key in sorted(warehouse.store.keys(_OUTBOX)):
            if message := warehouse.read_if_intact(key, str):
                send_alert(settings, message)
            warehouse.store.delete(key)
