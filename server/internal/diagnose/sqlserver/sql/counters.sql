-- A counter named "/sec" holds the total since the start.
SELECT RTRIM(c.counter_name) AS name, c.cntr_value AS value
FROM sys.dm_os_performance_counters AS c
WHERE c.counter_name = N'Memory Grants Pending' OR (c.counter_name = N'Number of Deadlocks/sec' AND c.instance_name = N'_Total');
