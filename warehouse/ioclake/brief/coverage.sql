SELECT feed, feed_date AS day, if(status = 'loaded' AND doubt IS NOT NULL, 'doubted', status) AS status, retrievable_until, rejects
FROM feed_days
WHERE feed_date BETWEEN _today() - _window_days() AND _today() - 1
ORDER BY day, feed
