-- Usage counters also restart when a database closes, is restored or fails over, and a new index has none.
-- So: how old they are at least, and when each table's indexes last changed. Times are local.
SELECT d.is_auto_close_on AS auto_close,
       (SELECT DATEDIFF(minute, MIN(v.used), GETDATE()) / 1440.0
        FROM sys.dm_db_index_usage_stats AS u
        CROSS APPLY (SELECT u.last_user_seek AS used UNION ALL SELECT u.last_user_scan UNION ALL SELECT u.last_user_update
                     UNION ALL SELECT u.last_system_scan) AS v
        WHERE u.database_id = DB_ID()) AS counted_days
FROM sys.databases AS d
WHERE d.database_id = DB_ID();

SELECT t.object_id AS id, DATEDIFF(minute, t.modify_date, GETDATE()) / 1440.0 AS unchanged_days,
       OBJECTPROPERTY(t.object_id, 'TableIsMemoryOptimized') AS in_memory
FROM sys.tables AS t
WHERE t.object_id BETWEEN @first AND @last;
