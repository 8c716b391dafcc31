SELECT DATEDIFF(minute, d.creation_time, SYSDATETIMEOFFSET()) / 1440.0 AS age_days
FROM sys.dm_server_memory_dumps AS d;
