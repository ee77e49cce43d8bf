-- Every link from or to one of the names, with the service's word on its other end, and whether we saw that.
WITH names AS MATERIALIZED (SELECT DISTINCT unnest(getvariable('names')) AS name),
links AS MATERIALIZED (
    SELECT DISTINCT source, relation, target
    FROM _links
    SEMI JOIN _latest_answers USING (answer_id)
    WHERE source IN (FROM names) OR target IN (FROM names)
),
seen AS MATERIALIZED (SELECT DISTINCT value FROM _sighting_log)
SELECT
    name, relation, outgoing, other, verdict, malware_family,
    other IN (FROM seen) OR other IN (SELECT unnest(hashes) FROM _report_index SEMI JOIN seen ON key = seen.value) AS seen
FROM (
    SELECT source AS name, relation, true AS outgoing, target AS other FROM links
    UNION ALL
    SELECT target, relation, false, source FROM links
)
SEMI JOIN names USING (name)
LEFT JOIN _report_index ON value = other
ORDER BY name, outgoing DESC, relation, other
