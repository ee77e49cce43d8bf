"""Asking one question."""

import threading
from dataclasses import dataclass
from datetime import timedelta
from tempfile import SpooledTemporaryFile
from typing import IO

from msgspec.structs import replace
from tenacity import Retrying, retry_if_exception_type, stop_after_attempt

from ioclake import calendar
from ioclake.quota.ledger import Call, Outcome, Question
from ioclake.settings import Settings
from ioclake.sources.endpoints import APIS, ENDPOINTS
from ioclake_pipelines.service import protocol
from ioclake_pipelines.service.redaction import redact
from ioclake_pipelines.service.transport import (
    ATTEMPTS,
    Interrupted,
    Limits,
    Overdue,
    TooLarge,
    Transport,
    Unreachable,
    credential,
    retry_after,
    save_body,
    service_url,
)

LIMITS = Limits(timeouts=3, size=32 << 20)
_IN_MEMORY = 256 << 10


@dataclass(eq=False)
class Reply:
    call: Call
    """Without its body, which waits in a temporary file if it is large: many replies are held at once."""
    body: IO[bytes] | None = None
    size: int = 0
    retry_after: float | None = None
    overdue: bool = False
    clock_offset: timedelta | None = None

    @property
    def worth_retrying(self) -> bool:
        return self.call.outcome in (Outcome.FAILED, Outcome.RATE_LIMITED) and not self.overdue

    def whole(self) -> Call:
        if self.body is None:
            return self.call
        self.body.seek(0)
        return replace(self.call, body=self.body.read())

    def __del__(self) -> None:
        if self.body:
            self.body.close()


class QueryClient:
    def __init__(self, settings: Settings) -> None:
        self.transport = Transport(settings, service_url(settings))
        self._key = credential(settings.api_key, "api_key")
        self._one_body_in_memory = threading.Lock()
        if settings.feed_token:
            redact.add(settings.feed_token.reveal())
        for endpoint in ENDPOINTS:
            protocol.selectors(settings, ENDPOINTS[endpoint].api(settings))

    def close(self) -> None:
        self.transport.close()

    def ask(self, question: Question) -> Reply:
        """Send at most one request, since each needs a reservation. Only a connection that is not made is retried."""
        retrying = Retrying(
            retry=retry_if_exception_type(Unreachable),
            stop=stop_after_attempt(ATTEMPTS),
            wait=lambda state: self.transport.pause(state.attempt_number),
            reraise=True,
        )
        return retrying(self._send, question)

    def _send(self, question: Question) -> Reply:
        transport = self.transport
        url = transport.url + APIS[question.api].path
        parameters = protocol.query_parameters(transport.settings, question.api, question.value, self._key)
        reply = Reply(question.call(calendar.now(), Outcome.FAILED))
        try:
            with transport.request("POST", url, parameters, LIMITS) as response:
                reply.retry_after, reply.clock_offset = retry_after(response), transport.clock_offset
                reply.body = file = SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115 - the reply closes it
                save_body(response, file, LIMITS)
        except Interrupted as error:
            if reply.body:
                reply.body.close()
            outcome = Outcome.UNREADABLE if isinstance(error, TooLarge) else Outcome.FAILED
            call = replace(reply.call, outcome=outcome, message=str(error))
            return Reply(call, overdue=isinstance(error, Overdue), clock_offset=reply.clock_offset)
        with self._one_body_in_memory:
            file.seek(0)
            body = redact.data(file.read())
            file.seek(0)
            reply.size = file.write(body)
            file.truncate()
            if response.is_redirect:
                outcome, words = Outcome.FAILED, "a redirect, which a query never follows: check IOCLAKE_BASE_URL"
            else:
                outcome, words = protocol.classify(response.status_code, body)
        # The service's words reach logs and the webhook, where a marked value may not go.
        words = redact.text(words.replace(reply.call.value, "the value"))
        reply.call = replace(reply.call, outcome=outcome, http_status=response.status_code, message=words)
        return reply
