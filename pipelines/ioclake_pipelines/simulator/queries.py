"""The query endpoints: their parameters, and how an answer is laid out."""

import re
from ipaddress import ip_address

from ioclake_pipelines.simulator.file_answers import Json, file_sections
from ioclake_pipelines.simulator.names import SANDBOXES
from ioclake_pipelines.simulator.network_answers import domain_data, ip_community_data, ip_v1_data, ip_v2_data, url_data
from ioclake_pipelines.simulator.protocol import Refusal, Request
from ioclake_pipelines.simulator.world import World

_SELECTORS = {
    "file": ("query_fields", "summary network signature static dropped pstree multiengines strings"),
    "ip_v1": ("include", "summary intelligences samples ports cas basic asn"),
    "ip_community": ("include", "summary ports cas basic asn"),
    "ip_v2": (
        "exclude",
        "asn ssl_certs intelligences judgments tags_classes samples update_time pdns_count scene whois",
    ),
    "domain": (
        "exclude",
        "pdns whois ssl_certs intelligences judgments tags_classes samples categories sub_domains_count pdns_count",
    ),
}
_FIELDS = {"judgments": "threat_types", "tags_classes": "intel_labels"}
"""The selector values that are not the name of their field."""
_BESIDE_DATA = ("samples", "asn", "whois", "ssl_certs", "update_time", "pdns_count", "scene")
_NO_DATA = {"file": (404, "No Report Found"), "url": (500, "URL Download Fail")}
"""The contract gives domains and addresses no such reply."""
_ADDRESS_DATA = {"ip_v2": ip_v2_data, "ip_v1": ip_v1_data, "ip_community": ip_community_data}


def answer(world: World, request: Request, layout: str, no_data_share: float) -> Json:
    """The body of a successful answer. Raises Refusal."""
    identity, data = _look_up(world, request)
    data = _selected(request, data)
    if request.api in _NO_DATA and not has_data(world, identity, no_data_share):
        raise Refusal(*_NO_DATA[request.api])
    envelope = {"response_code": 200, "msg": "Success"}
    if layout == "schemas":
        for holder in (data, *(data.get("intelligences", ()) if "verdict" in data else ())):
            if "intel_labels" in holder:
                holder["intel_labels"] = [name for group in holder["intel_labels"] for name in group["lables"]]
        return envelope | {"data": data}
    if request.api == "file":
        return envelope | data
    beside = _BESIDE_DATA if request.api == "ip_v2" else ()
    envelope |= {field: data.pop(field) for field in beside if field in data}
    return envelope | {"data": data}


def has_data(world: World, identity: str, no_data_share: float) -> bool:
    return world.random("no data", identity).random() >= no_data_share


def _look_up(world: World, request: Request) -> tuple[str, Json]:
    """The one name of what is asked about, and everything known of it."""
    if not request.subject:
        raise Refusal(400, "Required:resource")
    value = str(request.subject)
    if request.api == "url":
        _require(value.strip(), "url")
        return value, url_data(world, value)
    value = value.lower()
    if request.api == "file":
        sandbox = request.params.get("sandbox_type", SANDBOXES[0])
        _require(re.fullmatch("[0-9a-f]{32}|[0-9a-f]{40}|[0-9a-f]{64}", value), "resource")
        _require(sandbox in SANDBOXES, "sandbox_type")
        file = world.find_file(value)
        return file.sha256, file_sections(world, file, sandbox)
    if request.api == "domain":
        _require(re.fullmatch(r"[^\s/:.]+(\.[^\s/:.]+)+\.?", value), "resource")
        return value, domain_data(world, value)
    try:
        value = str(ip_address(value))
    except ValueError:
        raise Refusal(400, "Invalid parameter:resource") from None
    return value, _ADDRESS_DATA[request.api](world, value)


def _selected(request: Request, data: Json) -> Json:
    parameter, allowed = _SELECTORS.get(request.api, (None, ""))
    if parameter is None or parameter not in request.params:
        return data
    names = request.params[parameter].split(",")
    _require(set(names) <= set(allowed.split()), parameter)
    fields = {_FIELDS.get(name, name) for name in names}
    kept = data.keys() - fields if parameter == "exclude" else fields | {"IP"}
    return {field: value for field, value in data.items() if field in kept}


def _require(condition: object, parameter: str) -> None:
    if not condition:
        raise Refusal(400, f"Invalid parameter:{parameter}")
