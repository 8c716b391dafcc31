-- Since 2016
-- The top queries of the intervals that touch @since to @until, one row for each plan. Intervals from
-- @before to @since come too, as not recent. Averages are in microseconds and 8 KB pages.
WITH runs AS (
    SELECT p.query_id, p.plan_id, CASE WHEN i.end_time > @since THEN 1 ELSE 0 END AS recent, s.count_executions AS executions,
           CASE WHEN s.execution_type = 0 THEN 0 ELSE s.count_executions END AS aborted,
           s.count_executions * s.avg_cpu_time / 1000 AS cpu_ms, s.count_executions * s.avg_duration / 1000 AS duration_ms,
           s.count_executions * s.avg_logical_io_reads AS reads
    FROM sys.query_store_runtime_stats AS s
    JOIN sys.query_store_runtime_stats_interval AS i ON i.runtime_stats_interval_id = s.runtime_stats_interval_id
    JOIN sys.query_store_plan AS p ON p.plan_id = s.plan_id
    WHERE i.end_time > @before AND i.start_time < @until
), ranked AS (
    SELECT TOP (@top) r.query_id
    FROM runs AS r
    GROUP BY r.query_id
    ORDER BY COALESCE(CASE @by WHEN N'cpu' THEN SUM(r.cpu_ms) WHEN N'duration' THEN SUM(r.duration_ms)
        WHEN N'reads' THEN SUM(r.reads) WHEN N'executions' THEN SUM(r.executions)
        ELSE SUM(r.recent * r.duration_ms)
           - SUM(r.recent * r.executions) * SUM((1 - r.recent) * r.duration_ms) / NULLIF(SUM((1 - r.recent) * r.executions), 0) END, 0) DESC
), plans AS (
    SELECT r.query_id, r.plan_id, r.recent, SUM(r.executions) AS executions, SUM(r.aborted) AS aborted, SUM(r.cpu_ms) AS cpu_ms,
           SUM(r.duration_ms) AS duration_ms, SUM(r.reads) AS reads
    FROM runs AS r
    JOIN ranked AS k ON k.query_id = r.query_id
    GROUP BY r.query_id, r.plan_id, r.recent
)
SELECT l.query_id, l.plan_id, l.recent, l.executions, l.aborted, l.cpu_ms, l.duration_ms, l.reads,
       OBJECT_NAME(q.object_id) AS module, LEFT(t.query_sql_text, 2000) AS statement
FROM plans AS l
JOIN sys.query_store_query AS q ON q.query_id = l.query_id
JOIN sys.query_store_query_text AS t ON t.query_text_id = q.query_text_id;
