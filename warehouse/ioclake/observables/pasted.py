"""The values in what a person types or pastes."""

from ioclake.observables.extract import Mention, mentions, of_value
from ioclake.observables.kinds import InvalidValue, recognise


def typed(text: str) -> Mention:
    """One value. Raises InvalidValue."""
    return [of_value(text.strip(), recognise(text))]


def pasted(text: str) -> list[Mention]:
    """The values in a list, a mail or a report. A line that is one value and nothing else is first read whole."""
    found: list[Mention] = []
    for line in map(str.strip, text.splitlines()):
        inside = list(mentions(line))
        try:
            whole = typed(line)
        except InvalidValue:
            whole = []
        if whole and not inside and " " not in line and (whole[0].host or line.startswith("\\\\")):
            inside = [whole]
        elif whole and inside and line.startswith(inside[0][0].observed):
            inside[0] = inside[0] + whole
        found += inside
    return found
