-- Indexes. The definition makes one again as it is: pg_get_indexdef leaves out its partitions, tablespace,
-- comment, statistics targets and CLUSTER mark.
WITH RECURSIVE tree (root, member, parent, depth) AS (
    SELECT i.indexrelid, i.indexrelid, 0::oid, 0
    FROM pg_index AS i JOIN pg_class AS c ON c.oid = i.indexrelid
    WHERE i.indrelid BETWEEN @first AND @last AND i.indrelid >= 16384 AND NOT c.relispartition
    UNION ALL
    SELECT t.root, h.inhrelid, t.member, t.depth + 1 FROM tree AS t JOIN pg_inherits AS h ON h.inhparent = t.member),
members AS (
    SELECT t.*, format('%I.%I', n.nspname, c.relname) AS name, c.relname, c.reltablespace, i.indisclustered,
           format('%I.%I', n.nspname, o.relname) AS table_name
    FROM tree AS t
    JOIN pg_index AS i ON i.indexrelid = t.member
    JOIN pg_class AS c ON c.oid = t.member
    JOIN pg_class AS o ON o.oid = i.indrelid
    JOIN pg_namespace AS n ON n.oid = c.relnamespace),
definitions AS (
    SELECT m.root, string_agg(concat_ws(E'\n', pg_get_indexdef(m.member) || ';',
        'ALTER INDEX ' || m.name || ' SET TABLESPACE ' || quote_ident(s.spcname) || ';',
        'COMMENT ON INDEX ' || m.name || ' IS ' || quote_literal(d.description) || ';',
        CASE WHEN m.indisclustered THEN format('ALTER TABLE %s CLUSTER ON %I;', m.table_name, m.relname) END,
        (SELECT string_agg(format('ALTER INDEX %s ALTER COLUMN %s SET STATISTICS %s;', m.name, a.attnum, a.attstattarget), E'\n')
         FROM pg_attribute AS a WHERE a.attrelid = m.member AND a.attstattarget >= 0),
        'ALTER INDEX ' || p.name || ' ATTACH PARTITION ' || m.name || ';'), E'\n' ORDER BY m.depth, m.name) AS definition
    FROM members AS m
    LEFT JOIN members AS p ON p.member = m.parent
    LEFT JOIN pg_tablespace AS s ON s.oid = m.reltablespace
    LEFT JOIN pg_description AS d ON d.objoid = m.member AND d.classoid = 'pg_class'::regclass AND d.objsubid = 0
    GROUP BY m.root)
SELECT i.indrelid AS id, i.indexrelid AS index_id, c.relname AS name, i.indisunique AS "unique", i.indisprimary AS primary_key,
       m.amname || CASE WHEN NOT i.indisvalid THEN ' (invalid)' WHEN i.indisexclusion THEN ' (exclusion)' ELSE '' END AS type,
       EXISTS (SELECT FROM pg_constraint AS k WHERE k.conindid = i.indexrelid AND k.contype = 'u') AS unique_constraint,
       -- Through JSON, since the column is new in version 15.
       CASE WHEN i.indisunique THEN (to_jsonb(i) ->> 'indnullsnotdistinct')::boolean END AS nulls_not_distinct,
       NOT i.indimmediate AS "deferrable", c.relispartition AS inherited,
       (SELECT string_agg(o, ', ' ORDER BY o) FROM unnest(c.reloptions) AS o) AS options,
       pg_get_expr(i.indpred, i.indrelid) AS filter, d.definition
FROM pg_index AS i
JOIN pg_class AS c ON c.oid = i.indexrelid
JOIN pg_am AS m ON m.oid = c.relam
LEFT JOIN definitions AS d ON d.root = i.indexrelid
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
