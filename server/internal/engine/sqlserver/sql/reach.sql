-- What carries a write on from the objects in @names, which is like N'[Orders][Order Lines]'.
SELECT SCHEMA_NAME() AS default_schema,
       CASE WHEN IS_SRVROLEMEMBER('sysadmin') = 1 OR USER_NAME() = N'dbo' THEN 1
            ELSE HAS_PERMS_BY_NAME(QUOTENAME(DB_NAME()), 'DATABASE', 'VIEW DEFINITION') END AS sees_all;

-- Foreign keys that act on their own table, one row for each column that they refer to.
SELECT SCHEMA_NAME(p.schema_id) AS parent_schema, p.name AS parent_name, f.name,
       SCHEMA_NAME(t.schema_id) AS child_schema, t.name AS child_name,
       COL_NAME(c.referenced_object_id, c.referenced_column_id) AS parent_column,
       COL_NAME(c.parent_object_id, c.parent_column_id) AS child_column,
       f.delete_referential_action_desc AS on_delete, f.update_referential_action_desc AS on_update
FROM sys.foreign_keys AS f
JOIN sys.tables AS p ON p.object_id = f.referenced_object_id
JOIN sys.tables AS t ON t.object_id = f.parent_object_id
JOIN sys.foreign_key_columns AS c ON c.constraint_object_id = f.object_id
WHERE f.is_disabled = 0 AND (f.delete_referential_action <> 0 OR f.update_referential_action <> 0)
  AND CHARINDEX(QUOTENAME(p.name), @names) > 0;

-- Their triggers. A source is NULL if it is encrypted, or in .NET.
SELECT SCHEMA_NAME(p.schema_id) AS parent_schema, p.name AS parent_name, g.name, m.definition
FROM sys.triggers AS g
JOIN sys.objects AS p ON p.object_id = g.parent_id
LEFT JOIN sys.sql_modules AS m ON m.object_id = g.object_id
WHERE g.is_disabled = 0 AND CHARINDEX(QUOTENAME(p.name), @names) > 0;

-- Those that are views or synonyms, and so stand for other tables.
SELECT SCHEMA_NAME(o.schema_id) AS parent_schema, o.name AS parent_name
FROM sys.objects AS o
WHERE o.type IN ('V', 'SN') AND CHARINDEX(QUOTENAME(o.name), @names) > 0;
