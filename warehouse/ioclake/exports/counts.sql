SELECT reason, count(*) FROM chosen WHERE wanted GROUP BY reason ORDER BY count(*) DESC, reason
