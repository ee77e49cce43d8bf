"""What may be handed on to other tools."""

from ioclake.tables.declaration import Declaration

DECLARATIONS: list[Declaration] = []
