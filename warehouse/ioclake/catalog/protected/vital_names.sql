-- Newer lists have another size, which changes this SQL, and so the stored rows are made again.
WITH RECURSIVE edition AS (SELECT {size} AS size),
named AS (
    SELECT regexp_replace(lower(unnest("list")), '^[*.]*(www\.)?', '') AS name
    FROM read_json(getvariable('popular_lists'), columns = {{'list': 'VARCHAR[]'}}, hive_partitioning = false)
    UNION ALL
    SELECT unnest(string_split(trim(_suffix_rules()), ' '))
),
-- Most firewalls block a domain with all that is under it, so the names above a vital one are vital too.
entries AS (SELECT name AS entry FROM named UNION SELECT substr(entry, instr(entry, '.') + 1) FROM entries)
FROM (FROM entries UNION ALL SELECT unnest({resolvers}))
-- Nothing depends on the example names, and people try out a blocklist with them.
WHERE entry NOT IN ('', 'example.com', 'example.net', 'example.org')
    -- By the Public Suffix List each name under this is a suffix. In fact each is one tenant's machine.
    AND entry <> '*.compute-1.amazonaws.com'
ORDER BY entry
