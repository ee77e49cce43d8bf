"""A plain list, and CSV."""

import csv

from ioclake.exports.output import Output
from ioclake.formatting import spreadsheet_safe
from ioclake.storage.atomic_write import atomic_write

# Some readers end a line at these, and would take the rest for a value of its own.
LIST_CARRIES = "NOT (contains(wire_value, chr(8232)) OR contains(wire_value, chr(8233)))"


def write_list(output: Output) -> None:
    with atomic_write(output.path) as file:
        file.writelines(f"{value}\n" for (value,) in output.rows())


def write_csv(output: Output) -> None:
    # Without a byte order mark, Excel reads the file in the machine's legacy encoding.
    with atomic_write(output.path, "utf-8-sig") as file:
        writer = csv.writer(file)
        writer.writerow(output.connection.sql(output.query).columns)
        writer.writerows([cell and spreadsheet_safe(cell) for cell in row] for row in output.rows())
