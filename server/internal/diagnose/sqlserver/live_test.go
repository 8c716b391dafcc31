package sqlserver

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/check"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/indexes"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/timespan"
)

func TestLiveHealth(t *testing.T) {
	s := newStandIns(t, nil, strings.Fields("machine settings databases backups suspect_pages replicas dumps query_stores query_store files file_io volumes logs waits counters jobs sysadmins")...)
	const guid = "'00000000-0000-0000-0000-00000000000"
	s.fill(`
		dm_os_sys_info (cpu_count, physical_memory_kb, sqlserver_start_time) (16, 67108864, DATEADD(day, -10, GETDATE()))
		configurations (name, value_in_use) ('max server memory (MB)', 2147483647), ('xp_cmdshell', 1)
		databases (database_id, name, state, state_desc, recovery_model_desc, page_verify_option_desc, compatibility_level, log_reuse_wait_desc, is_auto_create_stats_on, is_auto_update_stats_on, is_query_store_on, create_date) (5, '` + s.database + `', 0, 'ONLINE', 'FULL', 'CHECKSUM', 160, 'LOG_BACKUP', 1, 1, 1, '20200101'), (6, 'gone', 6, 'OFFLINE', 'FULL', 'NONE', 100, '', 1, 1, 1, '20200101')
		backupset (backup_set_id, media_set_id, database_name, type, backup_finish_date) (1, 1, '` + s.database + `', 'D', DATEADD(day, -30, GETDATE())), (2, 2, '` + s.database + `', 'D', DATEADD(day, -9, GETDATE())), (3, 3, '` + s.database + `', 'I', GETDATE()), (4, 4, '` + s.database + `', 'L', '20190101')
		backupmediafamily (media_set_id, physical_device_name) (1, 'E:\old.bak'), (2, 'D:\a.bak'), (2, 'D:\b.bak')
		suspect_pages (database_id, event_type) (5, 1), (5, 2), (5, 4)
		availability_replicas (replica_id, replica_server_name) (` + guid + `1', 'second')
		dm_hadr_database_replica_states (database_id, replica_id, synchronization_health_desc, redo_queue_size) (5, ` + guid + `1', 'HEALTHY', 204800)
		dm_server_memory_dumps (creation_time) (DATEADD(day, -3, SYSDATETIMEOFFSET()))
		database_query_store_options (desired_state_desc, actual_state_desc, readonly_reason, max_storage_size_mb) ('READ_WRITE', 'READ_ONLY', 65536, 100)
		master_files (database_id, file_id, type, name, physical_name, size, is_percent_growth, growth) (5, 1, 0, 'd', 'D:\d.mdf', 131072, 1, 10), (5, 2, 1, 'l', 'D:\l.ldf', 536870912, 0, 8192)
		dm_io_virtual_file_stats (database_id, file_id, num_of_reads, io_stall_read_ms) (5, 1, 20000, 600000)
		dm_os_volume_stats (database_id, file_id, volume_mount_point, total_bytes, available_bytes) (5, 1, 'D:\', 107374182400, 1073741824), (5, 2, 'D:\', 107374182400, 1073741824)
		dm_db_log_stats (database_id, total_vlf_count, total_log_size_mb, active_log_size_mb) (5, 1500, 2048, 1945), (6, 9999, 1, 1)
		dm_os_wait_stats (wait_type, wait_time_ms, signal_wait_time_ms, waiting_tasks_count) ('THREADPOOL', 1800000, 0, 5)
		dm_os_performance_counters (counter_name, instance_name, cntr_value) ('Number of Deadlocks/sec', '_Total', 200), ('Number of Deadlocks/sec', 'Key', 150)
		sysjobs (job_id, name, enabled, notify_level_email, notify_email_operator_id) (` + guid + `1', 'load', 1, 2, 1), (` + guid + `2', 'mended', 1, 2, 0), (` + guid + `3', 'off', 0, 0, 0)
		sysjobhistory (instance_id, job_id, step_id, run_status, run_date, message) (1, ` + guid + `1', 0, 0, 20260301, 'boom'), (2, ` + guid + `1', 1, 1, 20260302, ''), (3, ` + guid + `2', 0, 0, 1, ''), (4, ` + guid + `2', 0, 1, 2, '')
		server_principals (principal_id, name, is_disabled) (3, 'sysadmin', 0), (4, 'dbcreator', 0), (10, 'app', 0), (11, 'left', 1), (12, 'maker', 0)
		server_role_members (role_principal_id, member_principal_id) (3, 10), (3, 11), (4, 12)`)
	d, err := Health(t.Context(), s.reader(), "")
	s.shows(d, err, "up for 10 days", "unset, with 64 GB of RAM", "xp_cmdshell is on", "last full backup was 9 days ago", "No log backup is on record", "backed up to D:",
		"2 damaged pages", "gone | It is OFFLINE", "on second | 0 KB of log is not sent, and 200 MB", "the last 3 days ago", "its 100 MB are full", "At 1 GB, it grows by 10%",
		"Its log is 4 TB", "20K reads averaged 30 ms", "1 GB of 100 GB is free", "Its 2 GB log has 1500", "95% of its 2 GB log is held by LOG_BACKUP",
		"30 min in 10 days", "200 deadlocks", "load | It failed on 2026-03-01: boom", "1 of 2 jobs: mended.", "1 members: app.")
	if len(d.Findings) != 21 {
		t.Errorf("%d findings: %q", len(d.Findings), lines(d))
	}
}

func TestLiveIndexes(t *testing.T) {
	real := strings.Fields("objects schemas columns types indexes index_columns default_constraints computed_columns identity_columns extended_properties " +
		"foreign_keys foreign_key_columns check_constraints database_permissions")
	s := newStandIns(t, real, strings.Fields("machine index_sizes index_usage index_operations index_history index_storage missing_indexes statistics")...)
	s.run("ALTER TABLE x_tables ADD schema_id int") // which the catalog joins on
	s.run(`CREATE TABLE t (id smallint IDENTITY(30000, 1) PRIMARY KEY, a int, b int, c int); CREATE INDEX idle ON t (a); INSERT t (a) VALUES (1)`)
	const idle = "(SELECT index_id FROM sys.indexes WHERE object_id = OBJECT_ID('t') AND name LIKE 'idle%')"
	s.fill(strings.NewReplacer("$T", "OBJECT_ID('t')", "$I", idle).Replace(`
		dm_os_sys_info (sqlserver_start_time) (DATEADD(day, -10, GETDATE()))
		dm_db_partition_stats (object_id, index_id, used_page_count, row_count) ($T, $I, 128, 20000), ($T, $I, 256, 30000)
		dm_db_index_usage_stats (database_id, object_id, index_id, user_seeks, user_scans, user_lookups, user_updates) (DB_ID(), $T, $I, 0, 0, 0, 12000), (DB_ID() + 1, $T, $I, 9, 9, 9, 9)
		dm_db_index_operational_stats (database_id, object_id, index_id, row_lock_wait_in_ms, page_lock_wait_in_ms) (DB_ID(), $T, $I, 200000, 40000), (DB_ID(), $T, $I, 120000, 0)
		databases (database_id) (DB_ID())
		tables (object_id, modify_date) ($T, '20200101')
		data_spaces (data_space_id, name) ((SELECT data_space_id FROM sys.indexes WHERE object_id = $T AND index_id = $I), 'Fast')
		partitions (object_id, index_id, partition_number, data_compression, data_compression_desc) ($T, $I, 1, 2, 'PAGE')
		dm_db_missing_index_details (index_handle, database_id, object_id, equality_columns, included_columns) (7, DB_ID(), $T, '[b]', '[c]'), (8, DB_ID() + 1, $T, '[c]', NULL)
		dm_db_missing_index_groups (index_handle, index_group_handle) (7, 70), (8, 80)
		dm_db_missing_index_group_stats (group_handle, user_seeks, user_scans, avg_total_user_cost, avg_user_impact) (70, 3000, 1000, 10, 50), (80, 9999, 0, 99, 99)
		stats (object_id, stats_id, name) ($T, 2, 'st')
		dm_db_stats_properties (object_id, stats_id, rows, rows_sampled, modification_counter, last_updated) ($T, 2, 50000, 50000, 6000, DATEADD(day, -40, GETDATE()))`))
	s.run("UPDATE x_dm_db_index_usage_stats SET last_system_scan = DATEADD(day, -8, GETDATE())")
	schema, err := indexes.SchemaAround(t.Context(), s.reader(), nil)
	must(t, err)
	d := new(check.Diagnosis)
	AuditIndexes(t.Context(), s.reader(), indexes.NewAudit(schema.Objects, nil, d), "", d)
	s.shows(d, err, "Not read in 10 days. 3 MB, 50K rows. 0 reads, 12K writes.", "DATA_COMPRESSION = PAGE) ON [Fast];", "waited 6 min",
		"1 requests for (b) would have served 4000 statements; benefit 200K a day.", "st is 40 days old, with 6000 changes", "It is at 30K of 32.8K: 8% left", "only the 10 days")
	if len(d.Findings) != 5 || d.NotRun != nil {
		t.Errorf("%q %v", lines(d), d.NotRun)
	}
}

func TestLiveActivityAndPlanCache(t *testing.T) {
	s := newStandIns(t, nil, strings.Fields("sessions grants tempdb waits query_store cached_queries cached_plan")...)
	s.fill(`
		databases (database_id, name) (5, 'shop')
		dm_exec_sessions (session_id, status, is_user_process, database_id, last_request_end_time) (-51, 'sleeping', 1, 5, DATEADD(hour, -10, GETDATE())), (-52, 'running', 1, 5, NULL), (-53, 'running', 1, 5, NULL), (-54, 'sleeping', 1, 5, GETDATE()), (-9, 'running', 0, 1, NULL)
		dm_exec_connections (session_id, most_recent_sql_handle) (-51, 0x01), (-52, 0x02), (-54, 0x01)
		dm_exec_requests (session_id, status, command, blocking_session_id, wait_type, wait_time, sql_handle, statement_start_offset, statement_end_offset, query_plan_hash) (-52, 'suspended', 'SELECT', -51, 'LCK_M_S', 45000, 0x02, 8, 22, 0x00000000000000AB), (-53, 'suspended', 'SELECT', -52, 'LCK_M_S', 5000, 0x02, 26, -1, NULL), (-9, 'background', 'LAZY', 0, NULL, 0, NULL, NULL, NULL, NULL)
		dm_exec_sql_text (handle, text) (0x01, 'BEGIN TRAN UPDATE t'), (0x02, 'AAA;SELECT 1;SELECT 2')
		dm_tran_session_transactions (session_id, transaction_id) (-51, 1), (-51, 2)
		dm_tran_active_transactions (transaction_id, transaction_begin_time) (1, DATEADD(hour, -20, GETDATE())), (2, GETDATE())
		dm_exec_query_memory_grants (session_id, requested_memory_kb, wait_time_ms) (-53, 4096, 2000)
		dm_db_session_space_usage (session_id, user_objects_alloc_page_count, user_objects_dealloc_page_count, internal_objects_alloc_page_count, internal_objects_dealloc_page_count, user_objects_deferred_dealloc_page_count) (-52, 231080, 8, 0, 0, 100000)
		dm_db_task_space_usage (session_id, user_objects_alloc_page_count, user_objects_dealloc_page_count, internal_objects_alloc_page_count, internal_objects_dealloc_page_count) (-52, 0, 0, 65536, 0), (-52, 0, 0, 65536, 0)
		dm_exec_query_stats (sql_handle, plan_handle, query_hash, query_plan_hash, statement_start_offset, statement_end_offset, execution_count, total_worker_time, total_elapsed_time, total_logical_reads, last_execution_time) (0x02, 0x0A, 0x0000000000000001, 0x00000000000000AB, 8, 22, 10, 3000000, 4000000, 5, GETDATE()), (0x01, 0x0B, 0x0000000000000001, 0x00000000000000CD, 0, -1, 10, 1000000, 1000000, 5, GETDATE()), (0x02, 0x0A, 0x0000000000000002, 0x00000000000000EF, 26, -1, 1, 1000, 1000, 900, GETDATE()), (0x01, 0x0B, 0x0000000000000003, 0x0000000000000011, 0, -1, 1, 9000000000, 1, 99999, '20200101')
		dm_exec_plan_attributes (handle, attribute, value) (0x0A, 'dbid', 1)
		dm_exec_text_query_plan (handle, query_plan) (0x0A, '<plan/>')`)
	d, err := Activity(t.Context(), s.reader(), time.Millisecond)
	s.shows(d, err, "session -51 | It blocks 2 sessions, for up to 45 s. It is sleeping for 10 h; transaction open for 20 h.", "2 s for 4 MB", "session -52 | It holds 2 GB",
		`"lastBatch":"BEGIN TRAN UPDATE t","blocks":[{"session":-52`, `"statement":"SELECT 1","planId":"cache:00000000000000AB","blocks":[{"session":-53`, `"statement":"SELECT 2"`)
	if len(d.Items) != 1 {
		t.Errorf("%d trees", len(d.Items))
	}
	window, _ := timespan.Parse("", "", time.Now())
	d, err = TopQueries(t.Context(), s.reader(), "cpu", window, 1)
	s.shows(d, err, "From the plan cache", `[{"executions":20,"cpuMs":4000,"durationMs":5000,"reads":10,"each":"250 ms, CPU 200 ms, 0.5 reads","database":"master","statement":"SELECT 1","planId":"cache:00000000000000AB"}]`)
	d, err = TopQueries(t.Context(), s.reader(), "reads", window, 1)
	s.shows(d, err, `"reads":900`)
	if xml, err := StoredPlan(t.Context(), s.reader(), "cache:00000000000000AB"); xml != "<plan/>" {
		t.Error(xml, err)
	}
}

func TestLiveQueryStoreAndDeadlocks(t *testing.T) {
	s := newStandIns(t, nil, strings.Fields("query_store stored_queries stored_plan deadlock_files deadlock_buffer")...)
	event := func(at, table string, id int) string {
		return fmt.Sprintf(`('xml_deadlock_report', '<event name="xml_deadlock_report" timestamp="%s:00:00.000Z"><data><value><deadlock><process-list>`+
			`<process id="p" spid="%d"><inputbuf>DELETE %s WHERE id = %[2]d</inputbuf></process></process-list></deadlock></value></data></event>')`, at, id, table)
	}
	s.fill(`
		database_query_store_options (actual_state_desc, interval_length_minutes) ('READ_WRITE', 60)
		query_store_runtime_stats_interval (runtime_stats_interval_id, start_time, end_time) (1, '2026-05-01 08:00 +00:00', '2026-05-01 09:00 +00:00'), (2, '2026-05-01 09:00 +00:00', '2026-05-01 10:00 +00:00'), (3, '2026-05-01 12:00 +02:00', '2026-05-01 13:00 +02:00'), (4, '2026-05-01 11:00 +00:00', '2026-05-01 12:00 +00:00')
		query_store_query_text (query_text_id, query_sql_text) (100, 'SELECT slower'), (200, 'SELECT busy')
		query_store_query (query_id, query_text_id) (10, 100), (20, 200)
		query_store_plan (plan_id, query_id, query_plan) (1, 10, '<old/>'), (2, 10, '<new/>'), (3, 20, '')
		query_store_runtime_stats (plan_id, runtime_stats_interval_id, count_executions, avg_duration, avg_cpu_time, avg_logical_io_reads) (1, 1, 9, 9e9, 9e9, 9), (1, 2, 10, 20000, 1000, 5), (2, 3, 10, 100000, 1000, 50), (2, 3, 30, 500000, 1000, 50), (3, 2, 1000, 90000, 90000, 1), (3, 3, 1000, 90000, 90000, 1), (3, 4, 9, 9e9, 9e9, 9)
		dm_xe_sessions (address, name) (0x01, 'system_health')
		dm_xe_session_targets (event_session_address, target_name) (0x01, 'event_file')
		fn_xe_file_target_read_file (object_name, event_data) ` + strings.Join([]string{
		event("2026-04-30T23", "a", 50), event("2026-05-01T11", "a", 51), event("2026-05-01T13", "a", 52), event("2026-05-01T12", "b", 53), `('wait_info', '<event timestamp="2026-06"/>')`}, ", "))
	s.run("UPDATE x_query_store_runtime_stats SET execution_type = 0")
	window, _ := timespan.Parse("2026-05-01T10:00", "2026-05-01T11:00", time.Now())
	d, err := TopQueries(t.Context(), s.reader(), "cpu", window, 1)
	s.shows(d, err, "From Query Store", `[{"executions":1000,"cpuMs":90000,"durationMs":90000,"reads":1000,`, `"planId":"store:3"}]`)
	d, err = TopQueries(t.Context(), s.reader(), Regression, window, 5)
	s.shows(d, err, `[{"executions":40,`, "From 20 ms to 400 ms each, 15.2 s lost in all. The plan changed from store:1 to store:2.", `@query_id = 10, @plan_id = 1;"}]`)
	if xml, err := StoredPlan(t.Context(), s.reader(), "store:2"); xml != "<new/>" {
		t.Error(xml, err)
	}
	d, err = Deadlocks(t.Context(), s.reader(), window.Since)
	s.shows(d, err, "3 deadlocks of 2 kinds", `{"count":2,"first":"2026-05-01T11:00:00.000Z","time":"2026-05-01T13:00:00.000Z"`)
}
