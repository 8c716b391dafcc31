-- Foreign keys, one row for each pair of columns, and check constraints.
WITH actions (code, action) AS (VALUES ('r', 'RESTRICT'), ('c', 'CASCADE'), ('n', 'SET NULL'), ('d', 'SET DEFAULT'))
SELECT f.conrelid AS id, f.oid AS key_id, f.conname AS name, f.confrelid AS target_id, n.nspname AS target_schema, t.relname AS target_name,
       own.attname AS own_column, far.attname AS target_column, NOT f.convalidated AS untrusted,
       (SELECT action FROM actions WHERE code = f.confdeltype::text) AS on_delete, (SELECT action FROM actions WHERE code = f.confupdtype::text) AS on_update
FROM pg_constraint AS f
CROSS JOIN unnest(f.conkey, f.confkey) WITH ORDINALITY AS k (own, far, n)
JOIN pg_class AS t ON t.oid = f.confrelid
JOIN pg_namespace AS n ON n.oid = t.relnamespace
JOIN pg_attribute AS own ON own.attrelid = f.conrelid AND own.attnum = k.own
JOIN pg_attribute AS far ON far.attrelid = f.confrelid AND far.attnum = k.far
WHERE f.conrelid BETWEEN @first AND @last AND f.contype = 'f' AND f.conparentid = 0
ORDER BY f.conrelid, f.oid, k.n;

SELECT c.conrelid AS id, c.conname AS name, pg_get_expr(c.conbin, c.conrelid) AS definition, NOT c.convalidated AS untrusted, NOT c.conislocal AS inherited
FROM pg_constraint AS c
WHERE c.conrelid BETWEEN @first AND @last AND c.contype = 'c'
ORDER BY c.conrelid, c.conname;
