-- Since 2017 (and 2016 SP2)
SELECT d.database_id, l.total_vlf_count AS virtual_files, l.total_log_size_mb * 1024 AS size_kb, l.active_log_size_mb * 1024 AS active_kb
FROM sys.databases AS d
CROSS APPLY sys.dm_db_log_stats(d.database_id) AS l
WHERE d.state = 0 AND d.source_database_id IS NULL;
