-- Columns, defaults, formulas (whose text no pragma gives), rowid keys, and descriptions, of which there are none.
-- A view or a virtual table has no root page. If it cannot be read, its one row says why.
SELECT o.rowid AS id, c.cid + 1 AS column_id, c.name, coalesce(nullif(lower(c.type), ''), 'any') AS written, NOT (c."notnull" OR c.pk AND c.type = 'INTEGER') AS nullable,
       NULL AS unreadable
FROM sqlite_schema AS o, pragma_table_xinfo(o.name) AS c
WHERE o.rowid BETWEEN @first AND @last AND o.type = 'table' AND o.rootpage > 0
UNION ALL
SELECT o.rowid, c.key + 1, c.value ->> 'name', c.value ->> 'type', 1, c.value ->> 'unreadable'
FROM sqlite_schema AS o, json_each(columns_of(o.name)) AS c
WHERE o.rowid BETWEEN @first AND @last AND o.type IN ('view', 'table') AND o.rootpage = 0
ORDER BY 1, 2;

SELECT o.rowid AS id, c.cid + 1 AS column_id, c.dflt_value AS definition
FROM sqlite_schema AS o, pragma_table_xinfo(o.name) AS c
WHERE o.rowid BETWEEN @first AND @last AND o.type = 'table' AND o.rootpage > 0 AND c.dflt_value IS NOT NULL;

SELECT o.rowid AS id, c.cid + 1 AS column_id, 'generated' AS definition, c.hidden = 3 AS persisted
FROM sqlite_schema AS o, pragma_table_xinfo(o.name) AS c
WHERE o.rowid BETWEEN @first AND @last AND o.type = 'table' AND o.rootpage > 0 AND c.hidden IN (2, 3);

SELECT o.rowid AS id, c.cid + 1 AS column_id, '1,1' AS definition
FROM sqlite_schema AS o, pragma_table_info(o.name) AS c
WHERE o.rowid BETWEEN @first AND @last AND o.type = 'table' AND o.rootpage > 0 AND c.pk
  AND NOT EXISTS (SELECT 1 FROM pragma_index_list(o.name) AS i WHERE i.origin = 'pk');

SELECT 0 AS id WHERE false;
