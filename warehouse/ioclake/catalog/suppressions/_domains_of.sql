-- a.example.com gives itself, example.com and com. DNS has no name of over 253 characters.
CREATE MACRO _domains_of(name) AS list_transform(
    [string_split(right(name, 254), '.')],
    lambda labels: [array_to_string(labels[start:], '.') FOR start IN generate_series(1, len(labels))]
)[1];
