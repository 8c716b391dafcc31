-- A request that still waits has no grant time.
SELECT g.session_id AS session, g.requested_memory_kb AS requested_kb, g.granted_memory_kb AS granted_kb,
       g.max_used_memory_kb AS used_kb, CASE WHEN g.grant_time IS NULL THEN 1 ELSE 0 END AS waiting, g.wait_time_ms AS wait_ms
FROM sys.dm_exec_query_memory_grants AS g
WHERE g.session_id <> @@SPID;
