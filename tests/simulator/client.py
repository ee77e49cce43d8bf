import io
import json
import zipfile

import requests

from ioclake import calendar

PATHS = {
    "file": "/v2/file/query",
    "url": "/v2/url/query",
    "domain": "/v2/domain/query",
    "ip_v2": "/v2/ip/query",
    "ip_v1": "/v1/ip/query",
    "ip_community": "/v1/community/ip",
}


def ask(sim, api="domain", value="a.example", via=requests, **params):
    params = {"apikey": sim.api_key, "url" if api == "url" else "resource": value} | params
    return via.post(sim.url + PATHS[api], params=params, allow_redirects=False, timeout=30)


def fetch(sim, feed="url", day=None, token=None, **options):
    return requests.get(
        f"{sim.url}/v2/feeds/stix/{feed}",
        params={"time": f"{day or calendar.yesterday():%Y%m%d}"},
        headers={"Authorization": f"Bearer {token or sim.feed_token}"},
        **{"timeout": 30} | options,
    )


def archive(response):
    return zipfile.ZipFile(io.BytesIO(response.content))


def bundle(response):
    with archive(response) as package:
        return json.loads(package.read(package.namelist()[0]))
