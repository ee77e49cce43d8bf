"""What the service answered."""

from ioclake.tables.declaration import Declaration

DECLARATIONS: list[Declaration] = []
