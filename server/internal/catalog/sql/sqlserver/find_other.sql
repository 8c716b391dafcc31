-- System objects and database triggers called @name, which sys.objects does not list.
SELECT o.object_id AS id, s.name AS [schema], o.name COLLATE DATABASE_DEFAULT AS name,
       RTRIM(o.type) COLLATE DATABASE_DEFAULT AS type, CAST(1 AS bit) AS system
FROM sys.system_objects AS o
JOIN sys.schemas AS s ON s.schema_id = o.schema_id
WHERE o.name = @name AND (@schema = N'' OR s.name = @schema)
UNION ALL
SELECT t.object_id, N'', t.name, RTRIM(t.type), CAST(0 AS bit)
FROM sys.triggers AS t
WHERE t.parent_class = 0 AND t.name = @name AND @schema = N'';
