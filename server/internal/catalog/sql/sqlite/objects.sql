SELECT o.rowid AS id, o.name, CASE o.type WHEN 'table' THEN 'U' WHEN 'view' THEN 'V' ELSE 'TR' END AS type,
       (SELECT t.rowid FROM sqlite_schema AS t WHERE o.type = 'trigger' AND t.type <> 'trigger' AND t.name = o.tbl_name COLLATE NOCASE) AS parent_id
FROM sqlite_schema AS o
WHERE o.type <> 'index' AND o.name NOT LIKE 'sqlite\_%' ESCAPE '\';
