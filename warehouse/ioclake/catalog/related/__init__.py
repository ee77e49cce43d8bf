"""Unlisted values that the service's answers call malicious or suspicious."""

from ioclake.catalog.declaration import Declaration

DECLARATIONS: list[Declaration] = []
