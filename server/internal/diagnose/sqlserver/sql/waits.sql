-- Since the start. A wait's time includes its signal time.
SELECT w.wait_type AS type, w.wait_time_ms AS ms, w.signal_wait_time_ms AS signal_ms, w.waiting_tasks_count AS tasks
FROM sys.dm_os_wait_stats AS w
WHERE w.wait_time_ms > 0;
