"""Looking a value up, however it is spelled."""

from ioclake.catalog.declaration import Declaration, Macro
from ioclake.catalog.lookup.public_suffixes import suffix_rules_macro

DECLARATIONS: list[Declaration] = [
    Macro("_ascii_lower", "Text with only A to Z in lower case."),
    Macro(
        "_canonicalize", "The hash, or the canonical host and URL, of a value as a person typed it.", returns_table=True
    ),
    Macro("_parents", "The names that a name is under, but for the top-level domain."),
    Macro("_suffix_rules", "The Public Suffix List.", generated=suffix_rules_macro()),
    Macro("_crosses_suffix", "Whether a public suffix stands between a name and a parent of it."),
    Macro("_matches", "The summary or flagged value that each asked value matches, and how well.", returns_table=True),
    Macro("_on_hosts", "The summary of each indicator on some hosts.", returns_table=True),
    Macro("_described", "Those matches as rows of indicators.", returns_table=True),
    Macro("_is_best", "Whether a look-up shows a match, given the best grade that the value has."),
    Macro(
        "lookup",
        "lookup(query): the indicators that best match a hash, URL, domain or address, defanged or not. "
        "The column match is exact, else alias (another hash of the file), path (the same but for the query), "
        "host (only the host is the same), subdomain (it is under a listed domain) or range (it is inside a listed "
        "range). A row whose match is related is no indicator, but a value of the view related.",
        returns_table=True,
    ),
]
