"""Asking one question."""

import time
from typing import NamedTuple

import msgspec

from ioclake import calendar
from ioclake.quota.ledger import Call, Outcome, Question
from ioclake.settings import Settings
from ioclake.sources.endpoints import APIS, ENDPOINTS
from ioclake_pipelines.service import protocol
from ioclake_pipelines.service.redaction import redact
from ioclake_pipelines.service.transport import ATTEMPTS, Interrupted, Transport, Unreachable, credential, retry_after


class Reply(NamedTuple):
    call: Call
    retry_after: float | None = None


class QueryClient:
    def __init__(self, settings: Settings) -> None:
        self.transport = Transport(settings)
        self._key = credential(settings.api_key, "api_key")
        if settings.feed_token:
            redact.add(settings.feed_token.reveal())
        for endpoint in ENDPOINTS:
            protocol.selectors(settings, ENDPOINTS[endpoint].api(settings))

    def close(self) -> None:
        self.transport.close()

    def ask(self, question: Question) -> Reply:
        """Send at most one request, since each needs a reservation. Only a connection that is not made is retried."""
        for attempt in range(1, ATTEMPTS):
            try:
                return self._send(question)
            except Unreachable:
                time.sleep(self.transport.pause(attempt))
        return self._send(question)

    def _send(self, question: Question) -> Reply:
        transport = self.transport
        url = transport.base_url + APIS[question.api].path
        parameters = protocol.query_parameters(transport.settings, question.api, question.value, self._key)
        call = question.call(calendar.now(), Outcome.FAILED)
        try:
            with transport.request("POST", url, parameters) as response:
                body = redact.data(b"".join(transport.chunks(response)))
        except Interrupted as error:
            return Reply(msgspec.structs.replace(call, message=str(error)))
        if response.is_redirect:
            outcome, words = Outcome.FAILED, "a redirect, which a query never follows: check IOCLAKE_BASE_URL"
        else:
            outcome, words = protocol.classify(response.status_code, body)
        call = msgspec.structs.replace(
            call, outcome=outcome, http_status=response.status_code, message=redact.text(words), body=body
        )
        return Reply(call, retry_after(response))
