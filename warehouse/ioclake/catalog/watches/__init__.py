"""Conditions that say which indicators matter to us."""

from ioclake.catalog.declaration import Declaration

DECLARATIONS: list[Declaration] = []
