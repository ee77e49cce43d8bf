"""What a consumer holds, so that an export can write only the changes.

A state file is Parquet: the rows of the format's query, each with a digest of its content and its last action.
`kind` and `value` name a row. `modified`, where the format has it, is the row's version and no part of its content.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path

import duckdb

from ioclake import calendar
from ioclake.errors import UsageError
from ioclake.exports.selection import query
from ioclake.storage.atomic_write import move, resolved, staging
from ioclake.storage.engine import Connection, file_literal, literal, parquet_rows
from ioclake.storage.folder import flush
from ioclake.storage.scratch import file_lock

ACTIONS = ("add", "update", "remove")


@contextmanager
def changes_since(
    connection: Connection, format: str, state: Path, out: Path, until_taken: bool = False
) -> Iterator[dict[str, int]]:
    """Make the view `changes`, and count its actions.

    The state advances if the block ends well or, with `until_taken`, once the output has gone from its place.
    """
    path, target = resolved(state), resolved(out)
    if path == target or (path.exists() and not path.is_file()):
        raise UsageError(f"{state} cannot hold the state. Name a file of its own, such as {format}.state.")
    # Written before the output. If we die after the output, the consumer may hold these changes or not,
    # and the next export settles each of them either way.
    pending = path.with_name(f"{path.name}.pending")
    offered = path.with_name(f"{path.name}.offered")
    with staging(path.parent, state) as stage, file_lock(path.with_name(f".{path.name}.lock"), create=True):
        if offered.exists():
            move(offered, pending if target.exists() else path)
        _compare(connection, format, path, pending, stage / "state")
        interrupted, output = pending.exists(), _identity(target)
        move(stage / "state", pending)
        flush(path.parent)
        connection.execute(f"CREATE VIEW changes AS {parquet_rows(pending)}")
        counts = dict(connection.execute("SELECT action, count(*) FROM changes GROUP BY action").fetchall())
        try:
            yield {action: counts.get(action, 0) for action in ACTIONS}
        except Exception:
            if not interrupted and _identity(target) == output:
                pending.unlink()
            raise
        move(pending, offered if until_taken else path)
        flush(path.parent)


def _compare(connection: Connection, format: str, path: Path, pending: Path, staged: Path) -> None:
    connection.execute(query("current_rows").format(rows=query(format)))
    earlier, versions = ["SELECT *, true AS delivered FROM current_rows WHERE false"], []
    for file, delivered, rows in (
        (path, True, "coalesce(action, 'add') IN ('add', 'update')"),
        (pending, False, "action IS NOT NULL"),
    ):
        if file.exists() and file.stat().st_size:
            versions.append(_version(connection, file, format))
            earlier.append(
                f"SELECT * EXCLUDE (action, reason), {delivered} AS delivered {parquet_rows(file)} WHERE {rows}"
            )
    connection.execute(f"CREATE VIEW earlier_rows AS {' UNION ALL BY NAME '.join(earlier)}")
    # Consumers ignore a version that is not later than theirs, whatever the clock did. MISP counts in seconds.
    ((newest,),) = connection.execute("SELECT max(modified) FROM current_rows").fetchall()
    now = calendar.now().replace(tzinfo=None)
    version = max(now, newest or now, *(earlier_version + timedelta(seconds=1) for earlier_version in versions))
    # The first export is the same as one without a state.
    connection.execute("SET VARIABLE version = ?::TIMESTAMP", [version if versions else None])
    metadata = f"{{ioclake_export: '{format}', version: '{version.isoformat()}'}}"
    options = f"FORMAT parquet, COMPRESSION zstd, ROW_GROUP_SIZE 20480, KV_METADATA {metadata}"
    connection.execute(f"COPY ({query('changes')}) TO {literal(str(staged))} ({options})")
    connection.execute("DROP TABLE current_rows")


def _version(connection: Connection, file: Path, format: str) -> datetime:
    """The version that this state's changes carried. Refuses any file but a state of this format."""
    with file.open("rb"):  # so that a lack of permission is not taken for damage
        pass
    source = f"parquet_kv_metadata({file_literal(str(file))})"
    try:
        with connection.cursor() as aside:  # an error would end the export's transaction
            metadata = dict(aside.execute(f"SELECT key::VARCHAR, value::VARCHAR FROM {source}").fetchall())
        made_for, version = metadata["ioclake_export"], datetime.fromisoformat(metadata["version"])
    except (duckdb.Error, KeyError, ValueError):
        raise UsageError(
            f"{file} is not the state of an ioclake export, or is damaged, so it was left alone. "
            "Restore it, or empty the consumer and start again with a new state file."
        ) from None
    if made_for != format:
        raise UsageError(f"{file} is the state of a {made_for} export. Give each consumer a state file of its own.")
    return version


def _identity(output: Path) -> tuple[int, int] | None:
    """Changes when a file is replaced, or when anything moves in a folder."""
    return (output.stat().st_ino, output.stat().st_mtime_ns) if output.exists() else None
