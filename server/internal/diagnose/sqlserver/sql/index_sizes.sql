-- A page is 8 KB.
SELECT p.object_id AS id, p.index_id, SUM(p.used_page_count) * 8 AS size_kb, SUM(p.row_count) AS [rows]
FROM sys.dm_db_partition_stats AS p
WHERE p.object_id BETWEEN @first AND @last
GROUP BY p.object_id, p.index_id;
