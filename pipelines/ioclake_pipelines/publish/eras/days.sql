-- For each day on which values were first seen: how many, and a digest of the stored rows and of where the clock stands.
-- hash(a, b) ends by XORing in b's hash, which an even number of rows would cancel out. So each is hashed once more.
WITH alike AS (
    SELECT
        first_seen,
        kind,
        open_since,
        count(*) AS listed,
        bit_xor(hash(hash(row_id, parse_filename(filename)))) AS digest,
        -- The number of starts and ends that have passed only grows.
        count(CASE WHEN valid_from <= now() THEN 1 END) + count(CASE WHEN valid_until <= now() THEN 1 END)
        + coalesce(sum(CASE WHEN claims IS NOT NULL THEN list_sum([
            (claim.valid_from <= now() IS TRUE)::INTEGER
            + (_expires_at(kind, claim.valid_until, claim.open_since) <= now() IS TRUE)::INTEGER
            FOR claim IN json_transform(
                claims, '[{{"valid_from": "TIMESTAMPTZ", "valid_until": "TIMESTAMPTZ", "open_since": "DATE"}}]'
            )
        ]) END), 0) AS passed
    FROM {layers}
    WHERE row_id NOT IN (FROM _superseded_rows)
    GROUP BY ALL
)
SELECT first_seen, sum(listed), bit_xor(hash(hash(digest, passed, _expires_at(kind, NULL, open_since) <= now())))
FROM alike
GROUP BY first_seen
ORDER BY first_seen
