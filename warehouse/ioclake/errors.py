"""Expected errors. Each message is a sentence with the cause and, where there is one, the remedy."""


class IoclakeError(Exception):
    """Some work failed."""

    exit_status = 1


class UsageError(IoclakeError):
    """An argument or a setting is wrong."""

    exit_status = 2
