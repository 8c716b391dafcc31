-- The source and the parameters of one module. Parameter 0 is a function's result.
SELECT OBJECT_DEFINITION(@first) AS definition, OBJECTPROPERTY(@first, 'IsEncrypted') AS encrypted;

SELECT p.parameter_id, p.name, t.name AS type_name, t.is_user_defined AS user_type,
       p.max_length, p.precision, p.scale, p.is_output AS output
FROM sys.all_parameters AS p
LEFT JOIN sys.types AS t ON t.user_type_id = p.user_type_id
WHERE p.object_id = @first
ORDER BY p.parameter_id;
