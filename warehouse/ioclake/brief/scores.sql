-- The page gets passed round, so a TLP:RED feed is not even named.
FROM feed_scores WHERE feed NOT IN (SELECT feed FROM feeds WHERE tlp = 'red')
