-- Indexes and their columns. Only a plain, valid index of its own has the bare type btree, so that no other is taken for its twin.
SELECT i.indrelid AS id, i.indexrelid AS index_id, c.relname AS name, i.indisunique AS "unique", i.indisprimary AS primary_key,
       m.amname || CASE WHEN NOT i.indisvalid THEN ' (invalid)' WHEN i.indisexclusion THEN ' (exclusion)'
           WHEN pg_get_indexdef(i.indexrelid) ~ '_ops\M| COLLATE | NULLS (FIRST|LAST)' THEN ' (own order)'
           WHEN pg_get_indexdef(i.indexrelid) ~ ' NULLS NOT DISTINCT' THEN ' (nulls not distinct)' ELSE '' END AS type,
       EXISTS (SELECT FROM pg_constraint AS k WHERE k.conindid = i.indexrelid AND k.contype = 'u') AS unique_constraint,
       pg_get_expr(i.indpred, i.indrelid) AS filter,
       CASE WHEN c.relkind = 'i' AND NOT c.relispartition AND c.reltablespace = 0 THEN pg_get_indexdef(i.indexrelid) || ';' END AS definition
FROM pg_index AS i
JOIN pg_class AS c ON c.oid = i.indexrelid
JOIN pg_am AS m ON m.oid = c.relam
WHERE i.indrelid BETWEEN @first AND @last AND i.indrelid >= 16384
ORDER BY i.indrelid, i.indexrelid;

SELECT i.indrelid AS id, i.indexrelid AS index_id, k.attnum AS column_id, k.n AS key_ordinal, k.n > i.indnkeyatts AS included,
       i.indoption[k.n - 1] & 1 = 1 AS descending, CASE WHEN k.attnum = 0 THEN pg_get_indexdef(i.indexrelid, k.n::int, true) END AS expression
FROM pg_index AS i, unnest(i.indkey) WITH ORDINALITY AS k (attnum, n)
WHERE i.indrelid BETWEEN @first AND @last AND i.indrelid >= 16384
ORDER BY i.indrelid, i.indexrelid, k.n;
