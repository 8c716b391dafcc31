-- The queues are in KB.
SELECT s.database_id, r.replica_server_name AS server, s.synchronization_health_desc AS health,
       s.synchronization_state_desc AS state, s.log_send_queue_size AS send_kb, s.redo_queue_size AS redo_kb
FROM sys.dm_hadr_database_replica_states AS s
LEFT JOIN sys.availability_replicas AS r ON r.replica_id = s.replica_id;
