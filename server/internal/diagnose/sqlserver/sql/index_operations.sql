-- Counters in memory: no page is read.
SELECT o.object_id AS id, o.index_id, SUM(o.row_lock_wait_in_ms + o.page_lock_wait_in_ms) AS lock_wait_ms,
       SUM(o.forwarded_fetch_count) AS forwarded
FROM sys.dm_db_index_operational_stats(DB_ID(), NULL, NULL, NULL) AS o
WHERE o.object_id BETWEEN @first AND @last
GROUP BY o.object_id, o.index_id;
