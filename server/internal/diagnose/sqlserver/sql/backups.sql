-- The newest full (D) and log (L) backup that this server took of each database. Times are local.
-- History older than the database belongs to another one of that name.
WITH newest AS (
    SELECT d.database_id, b.type, MAX(b.backup_set_id) AS backup_set_id
    FROM msdb.dbo.backupset AS b
    JOIN sys.databases AS d ON d.name = CAST(b.database_name AS nvarchar(128)) COLLATE DATABASE_DEFAULT
    WHERE b.type IN ('D', 'L') AND b.backup_finish_date >= d.create_date
    GROUP BY d.database_id, b.type
)
SELECT n.database_id, n.type, DATEDIFF(minute, b.backup_finish_date, GETDATE()) / 1440.0 AS age_days,
       (SELECT MIN(m.physical_device_name) FROM msdb.dbo.backupmediafamily AS m WHERE m.media_set_id = b.media_set_id) AS path
FROM newest AS n
JOIN msdb.dbo.backupset AS b ON b.backup_set_id = n.backup_set_id;
