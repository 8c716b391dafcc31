-- The start time is local, like GETDATE().
SELECT i.cpu_count AS cpus, i.physical_memory_kb AS memory_kb,
       DATEDIFF(minute, i.sqlserver_start_time, GETDATE()) / 1440.0 AS uptime_days
FROM sys.dm_os_sys_info AS i;
