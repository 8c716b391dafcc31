-- Foreign keys, one row for each pair of columns, and checks. Neither has a name here.
SELECT o.rowid AS id, o.rowid * 1000 + f.id AS key_id, 1 AS system_named, t.rowid AS target_id, coalesce(t.name, f."table") AS target_name, f."from" AS own_column,
       coalesce(f."to", (SELECT c.name FROM pragma_table_info(f."table") AS c WHERE c.pk = f.seq + 1)) AS target_column,
       nullif(f.on_delete, 'NO ACTION') AS on_delete, nullif(f.on_update, 'NO ACTION') AS on_update
FROM sqlite_schema AS o, pragma_foreign_key_list(o.name) AS f
LEFT JOIN sqlite_schema AS t ON t.type = 'table' AND t.name = f."table" COLLATE NOCASE
WHERE o.rowid BETWEEN @first AND @last AND o.type = 'table' AND o.rootpage > 0
ORDER BY 1, 2, f.seq;

SELECT o.rowid AS id, 1 AS system_named, c.value AS definition
FROM sqlite_schema AS o, json_each(checks_in(o.sql)) AS c
WHERE o.rowid BETWEEN @first AND @last AND o.type = 'table' AND o.rootpage > 0;
