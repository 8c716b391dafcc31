SELECT c.name, CAST(c.value_in_use AS bigint) AS value
FROM sys.configurations AS c;
