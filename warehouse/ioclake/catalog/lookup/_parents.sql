-- a.b.example.com gives b.example.com and example.com, and an address nothing. No name in DNS is longer than this.
CREATE MACRO _parents(name) AS [
    list_aggr(string_split(right(name, 254), '.')[first:], 'string_agg', '.')
    FOR first IN range(2, CASE WHEN regexp_matches(name, '\.\d+$') THEN 0 ELSE len(string_split(right(name, 254), '.')) END)
];
