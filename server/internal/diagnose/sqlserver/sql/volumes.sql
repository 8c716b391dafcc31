-- Linux gives no mount point, so volumes are told apart by size too.
SELECT v.volume_mount_point AS mount, MIN(f.physical_name) AS sample_file,
       v.total_bytes / 1024 AS total_kb, MIN(v.available_bytes) / 1024 AS free_kb
FROM sys.master_files AS f
JOIN sys.databases AS d ON d.database_id = f.database_id AND d.state = 0
CROSS APPLY sys.dm_os_volume_stats(f.database_id, f.file_id) AS v
WHERE f.type IN (0, 1)
GROUP BY v.volume_mount_point, v.total_bytes;
