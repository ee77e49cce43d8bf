"""Prints, as JSON, what a program can rely on in whichever ioclake is on the path. It uses the public surface alone,
but for the command tree and the settings, which have no other listing."""

import json
import sys

import typer

import ioclake
from ioclake.settings import Settings, as_variables

PUBLIC_VIEWS = "SELECT view_name FROM duckdb_views() WHERE NOT internal AND NOT starts_with(view_name, '_')"


def rows(*queries):
    with ioclake.connect() as connection:
        names = [name for (name,) in connection.sql(PUBLIC_VIEWS).fetchall()]
        return {name: _table(connection.sql(f"FROM {name}")) for name in [*names, *queries]}


def _table(relation):
    columns = [[name, str(type_)] for name, type_, *_ in relation.description]
    return {"columns": columns, "rows": relation.select("COLUMNS(*)::VARCHAR").fetchall()}


def names():
    from ioclake_pipelines.cli import app
    from ioclake_pipelines.definitions import defs

    commands = typer.main.get_command(app).commands
    repository = (defs() if callable(defs) else defs).get_repository_def()
    automation = [*repository.get_all_jobs(), *repository.schedule_defs, *repository.sensor_defs]
    return {
        "file": ioclake.__file__,
        "commands": sorted(commands),
        "flags": [
            f"{name} {flag}"
            for name, one in commands.items()
            for each in one.params
            for flag in each.opts
            if flag[0] == "-"
        ],
        "settings": sorted(as_variables(Settings())),
        "assets": [key.to_user_string() for key in repository.asset_graph.get_all_asset_keys()],
        "checks": [key.to_user_string() for key in repository.asset_graph.asset_check_keys],
        "automation": [one.name for one in automation],
    }


if __name__ == "__main__":
    json.dump({"rows": rows, "names": names}[sys.argv[1]](*sys.argv[2:]), sys.stdout)
