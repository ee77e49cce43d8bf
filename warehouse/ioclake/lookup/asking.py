"""What a person asks about: values and ranges of addresses, as arguments or in pasted text."""

import re
from collections.abc import Iterable
from ipaddress import IPv4Network, IPv6Network
from typing import NamedTuple

from ioclake.observables.extract import Mention, of_url
from ioclake.observables.kinds import InvalidValue, address_range
from ioclake.observables.pasted import pasted, typed

_IPV6_RANGE = re.compile(r"(?<![\w:/])[0-9a-fA-F]*+:[0-9a-fA-F:]++/\d++")


class Question(NamedTuple):
    text: str
    readings: Mention
    network: IPv4Network | IPv6Network | None = None


def read_questions(arguments: Iterable[str], text: str = "") -> tuple[list[Question], list[InvalidValue]]:
    """Each distinct question, and the error of each argument that is none."""
    mentions, errors = [], []
    for argument in arguments:
        try:
            # `192.0.2.1/8` may also be a listed URL, written without its scheme.
            mentions.append([of_url(argument.strip())] if address_range(argument) else typed(argument))
        except InvalidValue as error:
            errors.append(error)
    # In text, a range of IPv6 addresses would be read as the first of them.
    mentions += ([of_url(found)] for found in _IPV6_RANGE.findall(text) if address_range(found))
    text = _IPV6_RANGE.sub(lambda found: "" if address_range(found[0]) else found[0], text)
    distinct = {mention[0].observed: mention for mention in (*mentions, *pasted(text))}
    return [Question(text, mention, address_range(text)) for text, mention in distinct.items()], errors
