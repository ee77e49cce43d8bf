-- An answer that gives no SHA-256 still belongs to the file whose other answers name its hash.
WITH same_file AS (
    SELECT alias AS subject, max(subject) AS sha256
    FROM (SELECT subject, unnest(aliases) AS alias FROM _answers WHERE endpoint = 'file')
    WHERE alias IN (SELECT subject FROM _answers WHERE endpoint = 'file' AND strlen(subject) < 64)
    GROUP BY alias
)
-- One number for the pair (time, id): max() of a struct costs several times as much.
SELECT endpoint, arg_max(answer_id, (epoch_us(fetched_at)::HUGEINT << 64) + answer_id) AS answer_id
FROM _answers
LEFT JOIN same_file USING (subject)
GROUP BY endpoint, coalesce(sha256, subject)
