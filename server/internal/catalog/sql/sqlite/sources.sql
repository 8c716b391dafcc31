-- Sources. There are no synonyms, and no disabled triggers.
SELECT o.rowid AS id, o.sql AS definition
FROM sqlite_schema AS o
WHERE o.rowid BETWEEN @first AND @last AND o.type IN ('view', 'trigger');

SELECT 0 AS id WHERE false;

SELECT 0 AS id WHERE false;
