-- Since the start. The size on disk is tempdb's real one.
SELECT s.database_id, s.file_id, s.num_of_reads AS reads, s.io_stall_read_ms AS read_ms,
       s.num_of_writes AS writes, s.io_stall_write_ms AS write_ms, s.size_on_disk_bytes / 1024 AS size_kb
FROM sys.dm_io_virtual_file_stats(NULL, NULL) AS s;
