"""Indicators seen in our own logs."""

from ioclake.catalog.declaration import Declaration

DECLARATIONS: list[Declaration] = []
