-- Indexes. The definition makes one again as it is: pg_get_indexdef leaves out its tablespace, comment, CLUSTER mark,
-- statistics targets and parent. Joins, not subqueries, keep the estimated cost below what starts the JIT compiler.
SELECT i.indrelid AS id, i.indexrelid AS index_id, c.relname AS name, i.indisunique AS "unique", i.indisprimary AS primary_key,
       m.amname || CASE WHEN NOT i.indisvalid THEN ' (invalid)' WHEN i.indisexclusion THEN ' (exclusion)' ELSE '' END AS type,
       k.oid IS NOT NULL AS unique_constraint, NOT i.indimmediate AS "deferrable", c.relispartition AS inherited, h.inhparent AS parent_id,
       -- Through JSON, since the column is new in version 15.
       CASE WHEN i.indisunique THEN (to_jsonb(i) ->> 'indnullsnotdistinct')::boolean END AS nulls_not_distinct,
       (SELECT string_agg(o, ', ' ORDER BY o) FROM unnest(c.reloptions) AS o) AS options,
       pg_get_expr(i.indpred, i.indrelid) AS filter,
       concat_ws(E'\n', pg_get_indexdef(i.indexrelid) || ';',
           'ALTER INDEX ' || own.name || ' SET TABLESPACE ' || quote_ident(s.spcname) || ';',
           'COMMENT ON INDEX ' || own.name || ' IS ' || quote_literal(d.description) || ';',
           CASE WHEN i.indisclustered THEN format('ALTER TABLE %s CLUSTER ON %I;', i.indrelid::regclass, c.relname) END,
           (SELECT string_agg('ALTER INDEX ' || own.name || action, E'\n') FROM unnest(targets.actions) AS action),
           'ALTER INDEX ' || h.inhparent::regclass || ' ATTACH PARTITION ' || own.name || ';') AS definition
FROM pg_index AS i
JOIN pg_class AS c ON c.oid = i.indexrelid
JOIN pg_am AS m ON m.oid = c.relam
CROSS JOIN LATERAL (SELECT format('%s.%I', c.relnamespace::regnamespace, c.relname) AS name) AS own
LEFT JOIN pg_constraint AS k ON k.conrelid = i.indrelid AND k.conindid = i.indexrelid AND k.contype = 'u'
LEFT JOIN pg_inherits AS h ON h.inhrelid = i.indexrelid
LEFT JOIN pg_tablespace AS s ON s.oid = c.reltablespace
LEFT JOIN pg_description AS d ON d.objoid = i.indexrelid AND d.classoid = 'pg_class'::regclass AND d.objsubid = 0
LEFT JOIN (SELECT a.attrelid, array_agg(format(' ALTER COLUMN %s SET STATISTICS %s;', a.attnum, a.attstattarget)) AS actions
           FROM pg_index AS e JOIN pg_attribute AS a ON a.attrelid = e.indexrelid
           WHERE e.indrelid BETWEEN @first AND @last AND e.indexprs IS NOT NULL AND a.attstattarget >= 0
           GROUP BY a.attrelid) AS targets ON targets.attrelid = i.indexrelid
WHERE i.indrelid BETWEEN @first AND @last AND i.indrelid >= 16384
ORDER BY i.indrelid, i.indexrelid;

-- Their columns. A collation or an operator class is named where it is not the usual one; 100 is the default collation.
SELECT i.indrelid AS id, i.indexrelid AS index_id, k.attnum AS column_id, k.n AS key_ordinal, k.n > i.indnkeyatts AS included,
       i.indoption[k.n - 1] & 1 = 1 AS descending, i.indoption[k.n - 1] & 3 IN (1, 2) AS nulls_moved,
       CASE WHEN k.attnum = 0 THEN pg_get_indexdef(i.indexrelid, k.n::int, true) END AS expression,
       CASE WHEN l.oid <> coalesce(a.attcollation, 100)
            THEN concat_ws('.', nullif(l.collnamespace::regnamespace::text, 'pg_catalog'), quote_ident(l.collname)) END AS "collation",
       o.oid AS class_id,
       CASE WHEN NOT o.opcdefault OR own.attoptions IS NOT NULL
            THEN concat(quote_ident(o.opcname), ' (' || array_to_string(own.attoptions, ', ') || ')') END AS class
FROM pg_index AS i
CROSS JOIN unnest(i.indkey) WITH ORDINALITY AS k (attnum, n)
JOIN pg_attribute AS own ON own.attrelid = i.indexrelid AND own.attnum = k.n
LEFT JOIN pg_attribute AS a ON a.attrelid = i.indrelid AND a.attnum = k.attnum
LEFT JOIN pg_collation AS l ON l.oid = i.indcollation[k.n - 1]
LEFT JOIN pg_opclass AS o ON o.oid = i.indclass[k.n - 1]
WHERE i.indrelid BETWEEN @first AND @last AND i.indrelid >= 16384
ORDER BY i.indrelid, i.indexrelid, k.n;
