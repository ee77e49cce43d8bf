-- Asking about what a TLP:RED file contacted would tell of the file.
SELECT name, hash
FROM (SELECT coalesce(sha256, sha1, md5) AS name, unnest([sha256, sha1, md5, asked_as]) AS hash FROM file_reports)
WHERE hash IS NOT NULL
QUALIFY NOT bool_or(hash IN (FROM _never_asked)) OVER (PARTITION BY name)
