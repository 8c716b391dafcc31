-- Every database, and whether the login can enter it now.
SELECT d.name, d.state_desc AS state, HAS_DBACCESS(d.name) AS accessible,
       CASE WHEN d.name IN (N'master', N'model', N'msdb', N'tempdb') THEN 1 ELSE 0 END AS system
FROM sys.databases AS d
ORDER BY d.name;
