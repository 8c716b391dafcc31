package sqlite

import (
	"slices"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext/standard"
)

var (
	// reportingPragmas only report, whatever their argument.
	reportingPragmas = strings.Fields(`collation_list compile_options data_version database_list foreign_key_check
		foreign_key_list freelist_count function_list index_info index_list index_xinfo integrity_check module_list
		page_count pragma_list quick_check table_info table_list table_xinfo`)
	// settingPragmas report when they have no argument.
	settingPragmas = strings.Fields(`analysis_limit application_id auto_vacuum automatic_index busy_timeout cache_size
		cache_spill cell_size_check checkpoint_fullfsync defer_foreign_keys encoding foreign_keys fullfsync
		hard_heap_limit ignore_check_constraints journal_mode journal_size_limit legacy_alter_table locking_mode
		max_page_count mmap_size page_size query_only read_uncommitted recursive_triggers reverse_unordered_selects
		schema_version secure_delete soft_heap_limit synchronous temp_store threads trusted_schema user_version
		wal_autocheckpoint writable_schema`)
	// reversiblePragmas end with the session or with a rollback.
	reversiblePragmas = strings.Fields(`application_id defer_foreign_keys foreign_keys ignore_check_constraints
		legacy_alter_table recursive_triggers user_version`)
)

// pragmaOf reads PRAGMA [schema.]name, and what follows it after = or in brackets.
// The name is "" for any other statement.
func pragmaOf(s *standard.Statement) (name, argument string) {
	if !s.Is(0, "PRAGMA") {
		return "", ""
	}
	at := 1
	if s.Is(at+1, ".") {
		at += 2
	}
	if at+1 < len(s.Tokens) {
		argument = strings.ToLower(s.Text(at+1) + s.Text(at+2))
	}
	return s.Name(at), argument
}

func reports(s *standard.Statement) bool {
	name, argument := pragmaOf(s)
	return slices.Contains(reportingPragmas, name) || argument == "" && slices.Contains(settingPragmas, name)
}

func irreversible(s *standard.Statement) bool {
	name, _ := pragmaOf(s)
	return s.Is(0, "VACUUM", "ATTACH") || s.Is(0, "PRAGMA") && !reports(s) && !slices.Contains(reversiblePragmas, name)
}

// switchesKeys reads PRAGMA foreign_keys = ON or OFF.
func switchesKeys(s *standard.Statement) (on, isSwitch bool) {
	name, argument := pragmaOf(s)
	value := strings.Trim(argument, `=("'`)
	on = slices.Contains([]string{"1", "on", "yes", "true"}, value)
	off := slices.Contains([]string{"0", "off", "no", "false"}, value)
	return on, name == "foreign_keys" && (on || off)
}
