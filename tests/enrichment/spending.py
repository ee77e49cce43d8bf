"""What the tests of spending share."""

from ioclake.catalog.views import open_views
from ioclake.observables.kinds import recognise
from ioclake_pipelines.enrichment.run import enrich
from tests.lake import ago, indicator

URL_ANSWER = {"response_code": 200, "data": {"threat_level": "malicious"}}


def urls(count, name="u"):
    return [f"http://{name}{number}.example/" for number in range(count)]


def listed(lake, values, age=1):
    lake.load(ago(age), [indicator(value) if isinstance(value, str) else value for value in values])
    lake.publish_views()


def spend(lake, *values):
    return enrich(lake.warehouse, lake.settings, [recognise(value) for value in values])


def asked(sim, api=None):
    return [request.subject for request in sim.requests if api in (None, request.api)]


def counts(lake, column="enrichment", view="indicators"):
    with open_views(lake.warehouse, lake.settings, [view]) as connection:
        return dict(connection.execute(f"SELECT {column}, count(*) FROM {view} GROUP BY 1").fetchall())
