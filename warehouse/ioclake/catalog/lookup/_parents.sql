-- a.b.example.com gives b.example.com and example.com. DNS has no name of over 253 characters.
CREATE MACRO _parents(name) AS [
    regexp_extract(right(name, 254), '^(?:[^.]*\.){' || depth || '}(.*)', 1)
    FOR depth IN range(1, len(string_split(right(name, 254), '.')) - 1)
];
