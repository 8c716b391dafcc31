-- Data (0) and log (1) files. Sizes are in 8 KB pages; tempdb's are those at start.
SELECT f.database_id, f.file_id, f.name, f.physical_name AS path, f.type AS is_log, CAST(f.size AS bigint) * 8 AS size_kb,
       CASE WHEN f.is_percent_growth = 1 THEN f.growth ELSE 0 END AS growth_percent
FROM sys.master_files AS f
WHERE f.type IN (0, 1);
