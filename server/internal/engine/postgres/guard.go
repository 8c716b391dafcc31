package postgres

import (
	"slices"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext/standard"
)

// These are the functions that a read-only transaction does not stop: they reach other sessions,
// files or servers, change what no rollback restores, or run SQL that is given as text.
var (
	// Only the system's own names go by their start, since a user's may start with anything else.
	escapingFamilies = strings.Fields(`pg_advisory_ pg_try_advisory_ pg_stat_reset pg_stat_statements_reset pg_create_
		pg_drop_ pg_copy_ pg_logical_ pg_replication_origin_ pg_backup_ pg_wal_replay_ pg_log_ pg_read_ pg_background_
		pg_restore_ pg_clear_ pg_file_`)
	escaping = strings.Fields(`pg_terminate_backend pg_cancel_backend pg_reload_conf pg_rotate_logfile
		pg_rotate_logfile_old pg_notify pg_promote pg_switch_wal pg_start_backup pg_stop_backup
		pg_replication_slot_advance pg_sync_replication_slots pg_import_system_collations pg_stat_file pg_ls_dir
		pg_truncate_visibility_map pg_buffercache_evict pg_buffercache_evict_relation pg_buffercache_evict_all
		set_config nextval setval
		query_to_xml query_to_xmlschema query_to_xml_and_xmlschema cursor_to_xml cursor_to_xmlschema ts_stat ts_rewrite
		crosstab crosstab2 crosstab3 crosstab4 connectby xpath_table
		dblink dblink_connect dblink_connect_u dblink_disconnect dblink_exec dblink_open dblink_fetch dblink_close
		dblink_send_query dblink_get_result dblink_cancel_query postgres_fdw_disconnect postgres_fdw_disconnect_all
		brin_summarize_new_values brin_summarize_range brin_desummarize_range gin_clean_pending_list
		heap_force_kill heap_force_freeze autoprewarm_start_worker autoprewarm_dump_now
		lo_import lo_export lo_unlink lo_create lo_creat lo_from_bytea lo_put lowrite lo_truncate lo_truncate64
		http_get http_head http_post http_put http_patch http_delete`)
	// harmlessRelatives are in those families, and only report.
	harmlessRelatives = strings.Fields(`pg_replication_origin_status pg_replication_origin_oid pg_file_settings`)
)

// escapes looks only where a name can call a function: before a bracket, or after a dot, since
// (0).f means f(0). Anywhere else it is a column, a table or an alias.
func escapes(s *standard.Statement, i int) bool {
	if !s.Is(i+1, "(") && !s.Is(i-1, ".") {
		return false
	}
	name := s.Name(i)
	inFamily := slices.ContainsFunc(escapingFamilies, func(start string) bool { return strings.HasPrefix(name, start) })
	return inFamily && !slices.Contains(harmlessRelatives, name) || slices.Contains(escaping, name)
}

// irreversible includes ANALYZE, which overwrites a table's row estimate in place.
func irreversible(s *standard.Statement) bool {
	return s.Is(0, "CALL", "DO", "COPY", "VACUUM", "ANALYZE", "ANALYSE", "CHECKPOINT", "LOAD", "PREPARE") ||
		s.Is(1, "PREPARED")
}
