-- Indexes and their columns; index 1 is the rowid key.
SELECT o.rowid AS id, i.seq + 2 AS index_id, i.name, i."unique", i.origin = 'pk' AS primary_key, i.origin = 'u' AS unique_constraint,
       'btree' AS type, index_in(s.sql) ->> 'filter' AS filter, index_in(s.sql) ->> 'statement' AS definition
FROM sqlite_schema AS o, pragma_index_list(o.name) AS i
LEFT JOIN sqlite_schema AS s ON s.type = 'index' AND s.name = i.name
WHERE o.rowid BETWEEN @first AND @last AND o.type = 'table' AND o.rootpage > 0
UNION ALL
SELECT o.rowid, 1, 'rowid', 1, 1, 0, 'clustered', NULL, NULL
FROM sqlite_schema AS o, pragma_table_info(o.name) AS c
WHERE o.rowid BETWEEN @first AND @last AND o.type = 'table' AND o.rootpage > 0 AND c.pk
  AND NOT EXISTS (SELECT 1 FROM pragma_index_list(o.name) AS i WHERE i.origin = 'pk')
ORDER BY 1, 2;

SELECT o.rowid AS id, i.seq + 2 AS index_id, k.seqno + 1 AS key_ordinal, k.cid + 1 AS column_id, k."desc" AS descending,
       iif(k.cid = -2, (SELECT index_in(s.sql) -> 'keys' ->> k.seqno FROM sqlite_schema AS s WHERE s.type = 'index' AND s.name = i.name), NULL) AS expression,
       CASE WHEN k.cid >= 0 THEN nullif(upper(k.coll), upper(collation_of(o.name, k.name))) END AS collation
FROM sqlite_schema AS o, pragma_index_list(o.name) AS i, pragma_index_xinfo(i.name) AS k
WHERE o.rowid BETWEEN @first AND @last AND o.type = 'table' AND o.rootpage > 0 AND k.key
UNION ALL
SELECT o.rowid, 1, 1, c.cid + 1, 0, NULL, NULL
FROM sqlite_schema AS o, pragma_table_info(o.name) AS c
WHERE o.rowid BETWEEN @first AND @last AND o.type = 'table' AND o.rootpage > 0 AND c.pk
ORDER BY 1, 2, 3;
