"""Looking a value up, however it is spelled."""

from ioclake.tables.declaration import Declaration

DECLARATIONS: list[Declaration] = []
