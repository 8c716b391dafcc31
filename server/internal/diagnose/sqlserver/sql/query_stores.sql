-- Since 2016
-- A secondary that takes no reads has no collation.
SELECT d.database_id, d.is_query_store_on AS enabled,
       CASE WHEN HAS_DBACCESS(d.name) = 1 AND DATABASEPROPERTYEX(d.name, 'Collation') IS NOT NULL THEN 1 ELSE 0 END AS accessible
FROM sys.databases AS d;
