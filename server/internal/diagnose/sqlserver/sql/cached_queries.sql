-- The top queries that ran in the last @seconds, each with its costliest plan. Totals count from
-- each plan's compilation, in microseconds and 8 KB pages. Offsets are as in sessions.sql.
WITH totals AS (
    SELECT s.sql_handle, s.plan_handle, s.query_plan_hash, s.statement_start_offset AS first_byte, s.statement_end_offset AS last_byte,
           ROW_NUMBER() OVER (PARTITION BY s.query_hash, u.unhashed ORDER BY s.total_worker_time DESC) AS place,
           SUM(s.execution_count) OVER (PARTITION BY s.query_hash, u.unhashed) AS executions,
           SUM(s.total_worker_time / 1000.0) OVER (PARTITION BY s.query_hash, u.unhashed) AS cpu_ms,
           SUM(s.total_elapsed_time / 1000.0) OVER (PARTITION BY s.query_hash, u.unhashed) AS duration_ms,
           SUM(s.total_logical_reads) OVER (PARTITION BY s.query_hash, u.unhashed) AS reads
    FROM sys.dm_exec_query_stats AS s
    CROSS APPLY (SELECT CASE WHEN s.query_hash = 0x0000000000000000 THEN s.sql_handle END AS unhashed) AS u
    WHERE s.last_execution_time >= DATEADD(second, -@seconds, GETDATE())
), ranked AS (
    SELECT TOP (@top) q.sql_handle, q.plan_handle, q.query_plan_hash, q.first_byte, q.last_byte, q.executions, q.cpu_ms, q.duration_ms, q.reads
    FROM totals AS q
    WHERE q.place = 1
    ORDER BY CASE @by WHEN N'cpu' THEN q.cpu_ms WHEN N'duration' THEN q.duration_ms WHEN N'reads' THEN q.reads ELSE q.executions END DESC
)
SELECT k.query_plan_hash AS plan_id, k.executions, k.cpu_ms, k.duration_ms, k.reads,
       (SELECT DB_NAME(CAST(a.value AS int)) FROM sys.dm_exec_plan_attributes(k.plan_handle) AS a WHERE a.attribute = N'dbid') AS [database],
       OBJECT_NAME(t.objectid, t.dbid) AS module,
       LEFT(SUBSTRING(t.text, k.first_byte / 2 + 1,
            CASE WHEN k.last_byte > k.first_byte THEN (k.last_byte - k.first_byte) / 2 + 1 ELSE 2000 END), 2000) AS statement
FROM ranked AS k
OUTER APPLY sys.dm_exec_sql_text(k.sql_handle) AS t;
