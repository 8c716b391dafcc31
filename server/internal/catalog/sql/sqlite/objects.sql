-- A shadow table holds the data of a virtual table, whose name it has up to its last underscore.
WITH shadows AS MATERIALIZED (SELECT l.name FROM pragma_table_list AS l WHERE l.schema = 'main' AND l.type = 'shadow')
SELECT o.rowid AS id, o.name, CASE o.type WHEN 'table' THEN 'U' WHEN 'view' THEN 'V' ELSE 'TR' END AS type,
       (SELECT t.rowid FROM sqlite_schema AS t WHERE o.type = 'trigger' AND t.type <> 'trigger' AND t.name = o.tbl_name COLLATE NOCASE) AS parent_id,
       iif(o.type = 'table' AND o.rootpage = 0, module_in(o.sql), NULL) AS virtual,
       iif(o.type = 'table' AND o.name IN shadows, substr(o.name, 1, length(rtrim(o.name, replace(o.name, '_', ''))) - 1), NULL) AS shadow_of
FROM sqlite_schema AS o
WHERE o.type <> 'index' AND o.name NOT LIKE 'sqlite\_%' ESCAPE '\' AND (@called = '' OR o.name = @called COLLATE NOCASE);
