-- system_health's targets, if it runs. With @whole, the ring buffer's content too.
SELECT t.target_name AS name, CASE WHEN @whole = 1 AND t.target_name = N'ring_buffer' THEN t.target_data END AS xml
FROM sys.dm_xe_sessions AS s
JOIN sys.dm_xe_session_targets AS t ON t.event_session_address = s.address
WHERE s.name = N'system_health';
