-- Indexes and their columns. A heap is not listed.
SELECT i.object_id AS id, i.index_id, i.name, i.type_desc AS type, i.is_unique AS [unique], i.is_primary_key AS primary_key,
       i.is_unique_constraint AS unique_constraint, i.has_filter, i.filter_definition AS filter,
       i.is_disabled AS disabled, i.is_hypothetical AS hypothetical, i.fill_factor
FROM sys.indexes AS i
WHERE i.object_id BETWEEN @first AND @last AND i.type > 0
ORDER BY i.object_id, i.index_id;

SELECT c.object_id AS id, c.index_id, c.column_id, c.key_ordinal, c.partition_ordinal,
       c.is_descending_key AS descending, c.is_included_column AS included
FROM sys.index_columns AS c
WHERE c.object_id BETWEEN @first AND @last
ORDER BY c.object_id, c.index_id, c.key_ordinal, c.index_column_id;
