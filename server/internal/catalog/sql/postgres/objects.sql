-- The database's own tables, views, routines and triggers; only those of one name, in any case, if one is given.
-- Names that repeat are told apart.
SELECT o.id, n.nspname AS schema, o.name, o.type, o.parent_id, r.relkind = 'p' AS partitioned, h.inhparent AS partition_of
FROM (SELECT c.tableoid AS catalog, c.oid AS id, c.relnamespace AS namespace, c.relname::text AS name,
             CASE WHEN c.relkind IN ('v', 'm') THEN 'V' ELSE 'U' END AS type, 0::oid AS parent_id
      FROM pg_class AS c
      WHERE c.relkind IN ('r', 'p', 'f', 'v', 'm') AND (@called = '' OR lower(c.relname) = lower(@called COLLATE "C"))
      UNION ALL
      SELECT p.tableoid, p.oid, p.pronamespace,
             p.proname || CASE WHEN count(*) OVER (PARTITION BY p.pronamespace, p.proname) > 1 THEN '(' || oidvectortypes(p.proargtypes) || ')' ELSE '' END,
             CASE p.prokind WHEN 'p' THEN 'P' ELSE 'FN' END, 0
      FROM pg_proc AS p
      WHERE p.prokind IN ('f', 'p') AND p.oid >= 16384 AND (@called = '' OR lower(p.proname) = lower(@called COLLATE "C"))
      UNION ALL
      SELECT t.tableoid, t.oid, c.relnamespace,
             t.tgname || CASE WHEN count(*) OVER (PARTITION BY c.relnamespace, t.tgname) > 1 THEN ' on ' || c.relname ELSE '' END, 'TR', t.tgrelid
      FROM pg_trigger AS t JOIN pg_class AS c ON c.oid = t.tgrelid
      WHERE NOT t.tgisinternal AND (@called = '' OR lower(t.tgname) = lower(@called COLLATE "C"))) AS o
JOIN pg_namespace AS n ON n.oid = o.namespace
LEFT JOIN pg_class AS r ON r.oid = o.id AND o.type = 'U'
LEFT JOIN pg_inherits AS h ON h.inhrelid = r.oid AND r.relispartition
WHERE n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'
  AND NOT EXISTS (SELECT FROM pg_depend AS d WHERE d.classid = o.catalog AND d.objid = o.id AND d.deptype = 'e');
