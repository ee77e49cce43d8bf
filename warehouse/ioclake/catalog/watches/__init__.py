"""Conditions that say which indicators matter to us."""

from ioclake.catalog.declaration import Declaration, View
from ioclake.catalog.indicators import FULL_INDICATORS

DECLARATIONS: list[Declaration] = [
    View(
        "watched",
        "One row per watch and indicator that meets its condition.",
        {"watch": "The watch's name."},
        [FULL_INDICATORS],
        generated="SELECT NULL::VARCHAR AS watch, * FROM indicators WHERE false",
    )
]
