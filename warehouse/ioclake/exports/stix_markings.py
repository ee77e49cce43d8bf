"""The marking definitions of a STIX export. TLP and PAP are as their specifications give them."""

from functools import lru_cache
from typing import Any

from ioclake.catalog.indicators.tlp import PAP_IDS, TLP_1_IDS, TLP_2_IDS
from ioclake.exports.identifiers import stable_uuid

CREATED = "2000-01-01T00:00:00.000Z"
"""Of our own objects. `created` may never change, and any day of a value's history can: an older one may yet come."""

_TLP_2_EXTENSION = "extension-definition--60a3c5c5-0d10-413e-aab3-9e08dde9e88d"
_PAP_EXTENSION = "extension-definition--f8d78575-edfd-406e-8e84-6162a8450f5b"
_PAP_CREATED = {"clear": "2022-10-01", "green": "2022-10-09", "amber": "2022-10-02", "red": "2022-10-06"}

Marking = dict[str, Any]


@lru_cache(maxsize=1024)
def definitions(tlp: str | None, pap: str | None, *statements: str) -> dict[str, Marking]:
    """By id."""
    markings = [tlp and _tlp(tlp), pap and _pap(pap), *map(_statement, statements)]
    return {one["id"]: {"type": "marking-definition", "spec_version": "2.1", **one} for one in markings if one}


def _tlp(level: str) -> Marking:
    # Every consumer knows STIX's own markings, which lack only amber+strict.
    if level not in TLP_1_IDS:
        return _extended(TLP_2_IDS[level], "2022-10-01", f"TLP:{level.upper()}", _TLP_2_EXTENSION, tlp_2_0=level)
    colour = "white" if level == "clear" else level
    return {
        "id": TLP_1_IDS[level],
        "created": "2017-01-20T00:00:00.000Z",
        "name": f"TLP:{colour.upper()}",
        "definition_type": "tlp",
        "definition": {"tlp": colour},
    }


def _pap(level: str) -> Marking:
    return _extended(PAP_IDS[level], _PAP_CREATED[level], f"PAP:{level.upper()}", _PAP_EXTENSION, pap=level)


def _extended(id_: str, day: str, name: str, extension: str, **level: str) -> Marking:
    extensions = {extension: {"extension_type": "property-extension", **level}}
    return {"id": id_, "created": f"{day}T00:00:00.000Z", "name": name, "extensions": extensions}


def _statement(text: str) -> Marking:
    return {
        "id": f"marking-definition--{stable_uuid('statement', text)}",
        "created": CREATED,
        "definition_type": "statement",
        "definition": {"statement": text},
    }
