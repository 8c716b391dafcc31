-- Event types 1 to 3 are damage that has not been repaired or restored.
SELECT p.database_id, COUNT(*) AS pages
FROM msdb.dbo.suspect_pages AS p
WHERE p.event_type IN (1, 2, 3)
GROUP BY p.database_id;
