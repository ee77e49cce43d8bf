"""What each format's consumer holds after reading an export, by that format's own rules."""

import csv
import json
from unittest import mock

import requests
import stix2validator

from ioclake import calendar


def complaints(bundle):
    with mock.patch.object(requests, "get", side_effect=AssertionError("the validator wanted the network")):
        result = stix2validator.validate_instance(bundle, stix2validator.ValidationOptions(version="2.1"))
    return [str(problem) for problem in (*result.errors, *result.warnings)]


def csv_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


class Csv:
    def __init__(self):
        self.rows = {}

    def read(self, path):
        for row in csv_rows(path):
            action, _, key = row.pop("action", "add"), row.pop("reason", None), (row["kind"], row["value"])
            assert (key in self.rows) == (action != "add") and (action != "update" or self.rows[key] != row)
            if action == "remove":
                del self.rows[key]
            else:
                self.rows[key] = row
        return self

    def holds(self):
        return self.rows


class Zeek:
    def __init__(self):
        self.items = {}

    def read(self, path):
        header, *lines = (line.split("\t") for line in path.read_text().splitlines())
        for line in lines:
            item = dict(zip(header[1:], line, strict=True))
            key = item["indicator"].lower(), item["indicator_type"]
            if item.get("meta.remove") == "T":
                del self.items[key]
            else:
                self.items[key] = item["meta.desc"]
        return self

    def holds(self):
        return self.items


class Stix:
    def __init__(self):
        self.objects = {}

    def read(self, path):
        for item in json.loads(path.read_bytes())["objects"]:
            held = self.objects.setdefault(item["id"], item)
            assert held["created"] == item["created"] and not held.get("revoked")
            if held != item:
                assert item["modified"] > held["modified"]
                self.objects[item["id"]] = item
        return self

    def holds(self):
        now = f"{calendar.now():%Y-%m-%dT%H:%M:%S.%fZ}"
        return {
            name: item | {"modified": None}
            for name, item in self.objects.items()
            if item.get("valid_until", "") > now or (item["type"] == "relationship" and "stop_time" not in item)
        }


class Misp:
    def __init__(self):
        self.fetched, self.attributes = {}, {}

    def read(self, folder):
        for name, entry in json.loads((folder / "manifest.json").read_bytes()).items():
            if entry["timestamp"] > self.fetched.get(name, 0):
                self.fetched[name] = entry["timestamp"]
                for attribute in json.loads((folder / f"{name}.json").read_bytes())["Event"]["Attribute"]:
                    held = self.attributes.get(attribute["uuid"], {"timestamp": 0, "Tag": set()})
                    if attribute["timestamp"] > held["timestamp"]:
                        # A tag stays until it is sent as deleted.
                        sent = {tag["name"]: tag.get("deleted") for tag in attribute["Tag"]}
                        tags = {name for name in held["Tag"] | sent.keys() if not sent.get(name)}
                        self.attributes[attribute["uuid"]] = attribute | {"Tag": tags}
        return self

    def holds(self):
        return {name: item | {"timestamp": None} for name, item in self.attributes.items() if not item["deleted"]}
