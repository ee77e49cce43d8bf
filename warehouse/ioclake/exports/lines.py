"""A plain list, a list of URLs for firewalls, and CSV."""

import csv
from itertools import groupby
from operator import itemgetter
from string import punctuation
from urllib.parse import quote

from ioclake.exports.on_the_wire import authority_and_target
from ioclake.exports.output import Output
from ioclake.formatting import spreadsheet_safe
from ioclake.storage.atomic_write import atomic_write

# Some readers end a line at these, and would take the rest for a value of its own.
LIST_CARRIES = "NOT (contains(wire_value, chr(8232)) OR contains(wire_value, chr(8233)))"


def write_list(output: Output) -> None:
    with atomic_write(output.path) as file:
        file.writelines(f"{value}\n" for (value,) in output.rows())


def write_urls(output: Output) -> None:
    with atomic_write(output.path) as file:
        # The http and the https spelling of a URL are one line.
        for _, rows in groupby(output.rows(), itemgetter(0)):
            requests = {authority_and_target(url, canonical_url) for _, url, canonical_url in rows}
            file.writelines(
                f"{authority}/{quote(target, safe=punctuation)}\n" for authority, target in sorted(requests)
            )


def write_csv(output: Output) -> None:
    # Without a byte order mark, Excel reads the file in the machine's legacy encoding.
    with atomic_write(output.path, "utf-8-sig") as file:
        writer = csv.writer(file)
        writer.writerow(output.connection.sql(output.query).columns)
        writer.writerows([cell and spreadsheet_safe(cell) for cell in row] for row in output.rows())
