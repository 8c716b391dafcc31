-- What one synonym stands for.
SELECT s.base_object_name AS definition FROM sys.synonyms AS s WHERE s.object_id = @first;
