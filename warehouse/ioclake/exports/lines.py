"""A plain list, and CSV."""

import csv
from pathlib import Path

from ioclake.exports.selection import rows
from ioclake.formatting import spreadsheet_safe
from ioclake.storage.atomic_write import atomic_write
from ioclake.storage.engine import Connection, read_sql


def write_list(connection: Connection, out: Path) -> int:
    written = 0
    with atomic_write(out) as file:
        for (value,) in rows(connection, "list"):
            # Some readers end a line at U+2028, and would take the rest for a value of its own.
            if len(f"{value}.".splitlines()) == 1:
                file.write(f"{value}\n")
                written += 1
    return written


def write_csv(connection: Connection, out: Path) -> int:
    written = 0
    # Without a byte order mark, Excel reads the file in the machine's legacy encoding.
    with atomic_write(out, "utf-8-sig") as file:
        writer = csv.writer(file)
        writer.writerow(connection.sql(read_sql(__file__, "csv")).columns)
        for row in rows(connection, "csv"):
            writer.writerow([cell and spreadsheet_safe(cell) for cell in row])
            written += 1
    return written
