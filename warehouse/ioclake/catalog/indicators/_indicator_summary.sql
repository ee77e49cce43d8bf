-- These lists are stored as text, which is sorted, written and read in half the time.
SELECT * EXCLUDE (row_id) REPLACE (
    statements::VARCHAR[] AS statements,
    string_split(feeds, ',') AS feeds,
    coalesce(string_split(shared_feeds, ','), []) AS shared_feeds,
    -- The cast takes time even for NULL.
    CASE WHEN claims IS NOT NULL THEN claims::STRUCT(
        rank INTEGER, feeds VARCHAR[], exportable BOOLEAN, context BOOLEAN, conditional BOOLEAN,
        valid_from TIMESTAMPTZ, valid_until TIMESTAMPTZ, open_since DATE, family VARCHAR, shared_family VARCHAR,
        labels VARCHAR[], confidence INTEGER, tlp VARCHAR, pap VARCHAR, statements VARCHAR[]
    )[] END AS claims
)
FROM _summary_layers
ANTI JOIN _superseded_rows USING (row_id)
