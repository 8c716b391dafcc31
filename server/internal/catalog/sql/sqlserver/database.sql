-- The database's collation, and whether the login sees every object in it.
SELECT CAST(DATABASEPROPERTYEX(DB_NAME(), 'Collation') AS nvarchar(128)) AS collation,
       CASE WHEN IS_SRVROLEMEMBER('sysadmin') = 1 OR USER_NAME() = N'dbo' THEN 1
            WHEN HAS_PERMS_BY_NAME(QUOTENAME(DB_NAME()), 'DATABASE', 'VIEW DEFINITION') = 1 AND NOT EXISTS (
                 SELECT 1 FROM sys.database_permissions AS p
                 WHERE p.state = 'D' AND p.permission_name IN ('VIEW DEFINITION', 'CONTROL')) THEN 1
            ELSE 0 END AS sees_all;
