-- What this server is, and which views would hide rows from the login instead of refusing it.
SELECT CAST(SERVERPROPERTY('ProductVersion') AS nvarchar(40)) AS version,
       CAST(SERVERPROPERTY('EngineEdition') AS int) AS edition,
       CASE WHEN IS_SRVROLEMEMBER('sysadmin') = 1 THEN 1 ELSE HAS_PERMS_BY_NAME(NULL, NULL, 'VIEW ANY DEFINITION') END AS sees_definitions,
       CASE WHEN IS_SRVROLEMEMBER('sysadmin') = 1 THEN 1 ELSE HAS_PERMS_BY_NAME(NULL, NULL, 'VIEW ANY DATABASE') END AS sees_databases;
