"""A person's own SQL over the views."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain

import duckdb

from ioclake.catalog.views import commented_views, open_views
from ioclake.errors import IoclakeError, UsageError
from ioclake.formatting import Rows
from ioclake.settings import Settings
from ioclake.storage.engine import stream_rows
from ioclake.storage.warehouse import Warehouse


@contextmanager
def run_query(warehouse: Warehouse, settings: Settings, query: str) -> Iterator[tuple[list[str], Rows]]:
    """The columns and rows of the last statement. An error that comes while they are read is explained too."""
    if re.search("[\ud800-\udfff]", query):
        raise UsageError("The query is not UTF-8 text.")
    # Comments take a while to add, and only these show them.
    views = commented_views if re.search(r"(?i)duckdb_|information_schema|pg_|describe|show", query) else open_views
    with views(warehouse, settings) as connection:
        try:
            if not connection.extract_statements(query):
                raise UsageError("The query is empty.")
            connection.execute(query)
            columns = [column[0] for column in connection.description or ()]
            first = connection.fetchmany(2048)  # so that most errors come before any output
            yield columns, chain(first, stream_rows(connection))
        except (duckdb.IOException, duckdb.OutOfMemoryException) as error:
            raise IoclakeError(f"The query failed. {error}") from error
        except duckdb.Error as error:
            raise UsageError(f"The query failed. {error}") from error
        except OverflowError as error:
            raise UsageError(f"A result is out of range ({error}). Cast it to VARCHAR.") from error
