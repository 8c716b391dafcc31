-- Sessions that run something, hold a transaction or block another. Statement offsets are in bytes
-- from 0, the end is that of the last character, and -1 is the end of the batch. Times are local,
-- and 1900 during a login.
SELECT s.session_id AS session, COALESCE(r.status, s.status) AS status, s.login_name AS login, s.host_name AS host,
       s.program_name AS program, d.name AS [database], r.command, r.blocking_session_id AS blocked_by,
       r.wait_type, r.wait_time AS wait_ms, r.wait_resource, r.total_elapsed_time AS elapsed_ms, r.cpu_time AS cpu_ms,
       r.logical_reads AS reads, r.percent_complete,
       CASE WHEN r.session_id IS NULL THEN DATEDIFF(second, NULLIF(s.last_request_end_time, '19000101'), GETDATE()) END AS idle_seconds,
       DATEDIFF(second, x.began, GETDATE()) AS transaction_seconds,
       OBJECT_NAME(t.objectid, t.dbid) AS module, r.query_plan_hash AS plan_id,
       LEFT(SUBSTRING(t.text, COALESCE(r.statement_start_offset, 0) / 2 + 1,
            CASE WHEN r.statement_end_offset > r.statement_start_offset
                 THEN (r.statement_end_offset - r.statement_start_offset) / 2 + 1 ELSE 2000 END), 2000) AS statement
FROM sys.dm_exec_sessions AS s
LEFT JOIN sys.dm_exec_requests AS r ON r.session_id = s.session_id
LEFT JOIN sys.dm_exec_connections AS c ON c.session_id = s.session_id AND c.parent_connection_id IS NULL
LEFT JOIN sys.databases AS d ON d.database_id = COALESCE(r.database_id, s.database_id)
LEFT JOIN (SELECT o.session_id, MIN(NULLIF(a.transaction_begin_time, '19000101')) AS began
           FROM sys.dm_tran_session_transactions AS o
           JOIN sys.dm_tran_active_transactions AS a ON a.transaction_id = o.transaction_id
           GROUP BY o.session_id) AS x ON x.session_id = s.session_id
OUTER APPLY sys.dm_exec_sql_text(CASE WHEN @texts = 1 THEN COALESCE(r.sql_handle, c.most_recent_sql_handle) END) AS t
WHERE s.session_id <> @@SPID
  AND ((s.is_user_process = 1 AND (r.session_id IS NOT NULL OR x.began IS NOT NULL)) OR r.blocking_session_id <> 0
       OR s.session_id IN (SELECT b.blocking_session_id FROM sys.dm_exec_requests AS b));
