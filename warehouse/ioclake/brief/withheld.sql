SELECT reason, count(*) AS count FROM withheld GROUP BY reason ORDER BY count DESC, reason
