"""What the tests of spending share."""

from collections import Counter
from contextlib import closing

from ioclake.catalog.views import open_views
from ioclake.observables.kinds import recognise
from ioclake.quota import ledger
from ioclake.sources.endpoints import ENDPOINTS
from ioclake_pipelines.enrichment.run import Enriched, enrich, failures_of, warnings_of
from ioclake_pipelines.enrichment.sending import Sender
from ioclake_pipelines.service.queries import QueryClient
from tests.lake import ago, indicator

URL_ANSWER = {"response_code": 200, "data": {"threat_level": "malicious"}}


def urls(count, name="u"):
    return [f"http://{name}{number}.example/" for number in range(count)]


def listed(lake, values, age=1):
    lake.load(ago(age), [indicator(value) if isinstance(value, str) else value for value in values])
    lake.publish_views()


def spend(lake, *values, **options):
    return enrich(lake.warehouse, lake.settings, [recognise(value) for value in values], **options)


def send(lake, values):
    """The sending alone, as for a backlog of these values. It plans and publishes nothing, so it is far quicker."""
    questions = [
        ledger.Question(endpoint.name, endpoint.api(lake.settings), value, "indicator")
        for value in values
        for endpoint in ENDPOINTS.values()
        if recognise(value).kind in endpoint.kinds
    ]
    with closing(QueryClient(lake.settings)) as client, Sender(lake.warehouse, lake.settings, client) as sender:
        sender.work(questions)
        sender.finish()
    return Enriched(sender.outcomes, [], warnings_of(sender), failures_of(sender, requested=False))


def stored(lake):
    """How many requests the ledger has with each outcome."""
    rounds = ledger.rounds(lake.warehouse)
    return Counter(call.outcome for one in rounds for call in ledger.read_calls(lake.warehouse, one, bodies=False))


def asked(sim, api=None):
    return [request.subject for request in sim.requests if api in (None, request.api)]


def counts(lake, column="enrichment", view="indicators"):
    with open_views(lake.warehouse, lake.settings, [view]) as connection:
        return dict(connection.execute(f"SELECT {column}, count(*) FROM {view} GROUP BY 1").fetchall())
