"""A synthetic partner's weekly tables: partly what the service lists earlier or later, and partly its own."""

from datetime import date, timedelta

from ioclake_pipelines.simulator.world import Serial, World

AGES = (18, 11, 4)
"""How many days ago each table came."""
_WORLD = World(seed=0)
_BEYOND_THE_FEEDS = 1000
"""A place in a day that no package of the demo reaches."""


def table(day: date) -> str:
    serials = [
        *(Serial(day - timedelta(3), place) for place in range(15)),
        *(Serial(day + timedelta(2), place) for place in range(5)),
        *(Serial(day, _BEYOND_THE_FEEDS + place) for place in range(10)),
    ]
    files = [(one, _WORLD.file(one)) for one in serials]
    rows = [f"{value},{file.family.name}\n" for one, file in files for value in (_WORLD.url(one).value, file.sha256)]
    return "".join(["indicator,family\n", *rows])


def own_url(day: date) -> str:
    """One that this day's table has, and the service never lists."""
    return _WORLD.url(Serial(day, _BEYOND_THE_FEEDS)).value
