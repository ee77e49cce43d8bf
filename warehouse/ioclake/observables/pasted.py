"""The values in what a person types or pastes."""

from contextlib import suppress

from ioclake.observables.extract import Mention, mentions, of_value
from ioclake.observables.kinds import InvalidValue, recognise
from ioclake.observables.mail import decoded_mail
from ioclake.observables.unwrap import unwrap


def typed(text: str) -> Mention:
    """One value, wrapped or not. Raises InvalidValue."""
    text = text.strip()
    try:
        plain = of_value(text, recognise(unwrap(text)))
    except InvalidValue:
        return [of_value(text, recognise(text))]
    with suppress(InvalidValue):
        return list(dict.fromkeys([plain, of_value(text, recognise(text))]))
    return [plain]


def pasted(text: str) -> list[Mention]:
    """The values in a list, a mail or a report."""
    found: list[Mention] = []
    for line in decoded_mail(text).splitlines():
        written = _in_line(line)
        found += written if (plain := unwrap(line)) == line else _merged(written, _in_line(plain))
    return found


def _in_line(line: str) -> list[Mention]:
    """A line that is one value and nothing else is first read whole."""
    line = line.strip()
    inside = list(mentions(line))
    try:
        whole = [of_value(line, recognise(line))]
    except InvalidValue:
        return inside
    if not inside and " " not in line and (whole[0].host or line.startswith("\\\\")):
        return [whole]
    if inside and line.startswith(inside[0][0].observed):
        inside[0] = inside[0] + whole
    return inside


def _merged(written: list[Mention], plain: list[Mention]) -> list[Mention]:
    """The unwrapped line's mentions. What only the written line shows is one more reading, not one more value."""
    as_written = {mention[0][1:]: mention for mention in reversed(written)}
    merged = [as_written.get(mention[0][1:], []) + mention for mention in plain]
    new = {mention[0].host: mention for mention in reversed(merged) if mention[0][1:] not in as_written}
    known = {mention[0][1:] for mention in plain}
    for mention in written:
        if mention[0][1:] in known:
            continue
        if new:
            (new.get(mention[0].host) or next(reversed(new.values()))).extend(mention)
        else:
            merged.append(mention)
    return merged
