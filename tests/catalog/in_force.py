"""The rule of what is in force, in plain Python. An object here is a flat dict, with its feed and day."""

from datetime import timedelta

LEVELS = [None, "clear", "green", "amber", "amber+strict", "red"]
LIFETIME = timedelta(days=180)


def replaces(new, old, value):
    """Whether `new` is a later version of the object by which `old` names this value."""
    if not (old["id"] and old["modified"] and new["modified"]) or (new["feed"], new["id"]) != (old["feed"], old["id"]):
        return False
    other_created = new["created"] and old["created"] and new["created"] != old["created"]
    if other_created and new["values"] and value not in new["values"]:
        return False
    if new["modified"] == old["modified"]:
        return new["revoked"] and (not new["values"] or (value in new["values"] and not old["revoked"]))
    return new["modified"] > old["modified"]


def current(objects, type_):
    """Each unrevoked object of this type, with each value that it still names."""
    some = [one for one in objects if one["type"] == type_]
    named = [(one, value) for one in some for value in one["values"] if not one["revoked"]]
    return [(one, value) for one, value in named if not any(replaces(other, one, value) for other in some)]


def level(objects, one, seen=()):
    """The strictest marking of an object: its own, and those of the containers that it has ever been in."""
    own = [other for other in objects if other["feed"] == one["feed"]]
    defined = {other["id"]: other["level"] for other in own if other["type"] == "marking"}
    alike = [one] if one["type"] == "indicator" else [other for other in own if other["id"] == one["id"]]
    levels = [each["level"] for each in alike] + [defined.get(each["ref"], "red") for each in alike if each["ref"]]
    around = [other for other in own if other["type"] == "report" and one["id"] in other["values"]]
    levels += [level(own, other, (*seen, other["id"])) for other in around if other["id"] not in seen]
    return max(levels, key=LEVELS.index)


def holders(objects, start, end):
    """The current objects and their values that are in force at some time between these days."""
    return [
        (one, value)
        for one, value in current(objects, "indicator")
        if not (one["until"] and one["until"] <= one["start"])
        if one["start"] < end and start < (one["until"] or one["day"] + LIFETIME)
    ]


def family(objects, value):
    """That of the newest current object which is tied to a malware."""
    names = {(one["feed"], one["id"]): name for one, name in current(objects, "malware")}
    ties = [(one["feed"], *ends) for one, ends in current(objects, "relationship")]
    found = {}
    for one, named in current(objects, "indicator"):
        tied = [
            names[feed, to] for feed, by, to in ties if (feed, by) == (one["feed"], one["id"]) and (feed, to) in names
        ]
        if named == value and tied and not (one["until"] and one["until"] <= one["start"]):
            found.setdefault((one["modified"] or one["day"], one["day"]), set()).add(min(tied))
    return found[max(found)] if found else {None}
