WITH shown AS (SELECT feed FROM feeds WHERE tlp IS DISTINCT FROM 'red')
FROM feed_overlap
WHERE shared > 0 AND feed IN (FROM shown) AND other_feed IN (FROM shown)
ORDER BY shared DESC, feed, other_feed
LIMIT 10
