"""The names that exports still import from here."""

from ioclake.catalog.watches.conditions import checked_condition, condition_error

__all__ = ["checked_condition", "condition_error"]
