-- One statement's plan, by its hash. A statement on its first run is among the requests only.
SELECT p.query_plan AS xml
FROM (SELECT TOP (1) u.plan_handle, u.statement_start_offset, u.statement_end_offset
      FROM (SELECT s.plan_handle, s.statement_start_offset, s.statement_end_offset, s.total_worker_time AS cpu
            FROM sys.dm_exec_query_stats AS s WHERE s.query_plan_hash = @id
            UNION ALL
            SELECT r.plan_handle, r.statement_start_offset, r.statement_end_offset, 0
            FROM sys.dm_exec_requests AS r WHERE r.query_plan_hash = @id) AS u
      ORDER BY u.cpu DESC) AS h
CROSS APPLY sys.dm_exec_text_query_plan(h.plan_handle, h.statement_start_offset, h.statement_end_offset) AS p;
