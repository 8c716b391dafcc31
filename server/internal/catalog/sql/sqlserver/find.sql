-- Every object called @name, in any schema.
SELECT o.object_id AS id, s.name AS [schema], o.name, RTRIM(o.type) AS type, o.parent_object_id AS parent_id
FROM sys.objects AS o
JOIN sys.schemas AS s ON s.schema_id = o.schema_id
WHERE o.name = @name
  AND (@schema = N'' OR s.name = @schema)
  AND o.type IN ('U', 'V', 'P', 'PC', 'FN', 'IF', 'TF', 'FS', 'FT', 'AF', 'TR', 'TA', 'SN');
