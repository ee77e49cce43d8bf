SELECT malware_family, count(*) AS files, round(avg(detections), 1) AS mean_detections
FROM file_reports
WHERE malware_family IS NOT NULL
GROUP BY malware_family
ORDER BY files DESC, malware_family
LIMIT 5
