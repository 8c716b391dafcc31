-- The columns of one system view.
SELECT c.object_id AS id, c.column_id, c.name, t.name AS type_name,
       c.max_length, c.precision, c.scale, c.is_nullable AS nullable
FROM sys.all_columns AS c
LEFT JOIN sys.types AS t ON t.user_type_id = c.user_type_id
WHERE c.object_id = @first
ORDER BY c.column_id;
