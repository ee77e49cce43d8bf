-- A firewall would block the suppressed address with the range. There is one try for each size of listed range.
WITH listed AS MATERIALIZED (SELECT value, unnest(_address_block(value)) FROM _indicator_summary WHERE sort_key = '/'),
suppressed AS (
    SELECT unnest(_address_block(key))
    -- With no listed range the limit is 0, which spares reading a long allowlist.
    FROM (FROM suppressions LIMIT (SELECT CASE WHEN count(*) = 0 THEN 0 END FROM listed))
    WHERE kind IN ('ipv4', 'ipv6', 'range')
),
held AS (
    SELECT sizes.spare, first >> sizes.spare << sizes.spare AS first
    FROM suppressed, (SELECT DISTINCT spare FROM listed) AS sizes
)
SELECT value FROM listed SEMI JOIN held USING (spare, first)
