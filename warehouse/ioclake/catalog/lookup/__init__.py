"""Looking a value up, however it is spelled."""

from ioclake.catalog.declaration import Declaration, Macro

DECLARATIONS: list[Declaration] = [
    Macro("_ascii_lower", "Text with only A to Z in lower case."),
    Macro(
        "_canonicalize", "The hash, or the canonical host and URL, of a value as a person typed it.", returns_table=True
    ),
    Macro("_matches", "The summary that each asked value matches, and how well.", returns_table=True),
    Macro("_found", "The indicators that each asked value matches, and how well.", returns_table=True),
    Macro(
        "lookup",
        "lookup(query): the indicators that best match a hash, URL, domain or address, defanged or not. "
        "The column match is exact, else alias (another hash of the file), path (the same but for the query) "
        "or host (only the host is the same).",
        returns_table=True,
    ),
]
