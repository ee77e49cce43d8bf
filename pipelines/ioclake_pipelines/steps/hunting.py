"""The standing hunt."""

from ioclake_pipelines.alerts.news import announce_sightings
from ioclake_pipelines.sightings.standing import hunt_logs
from ioclake_pipelines.steps import publishing
from ioclake_pipelines.steps.step import Facts, Step


def sightings(step: Step) -> Facts:
    publishing.before_long_step(step)
    done = hunt_logs(step.warehouse, step.settings)
    if not step.settings.logs:
        return {"outcome": "Nothing was hunted, since IOCLAKE_LOGS names no logs."}
    step.note(str(done))
    step.fail(*done.problems, *done.damage)
    step.alert(announce_sightings)
    return {"logs": done.logs, "new or changed logs": done.read, "new sightings": done.new}
