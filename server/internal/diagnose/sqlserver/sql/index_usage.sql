-- Statements, not rows, since the start. An index that nothing has touched has no row.
SELECT u.object_id AS id, u.index_id, u.user_seeks + u.user_scans + u.user_lookups AS reads, u.user_updates AS writes
FROM sys.dm_db_index_usage_stats AS u
WHERE u.database_id = DB_ID() AND u.object_id BETWEEN @first AND @last;
