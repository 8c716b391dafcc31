// Package postgres is the PostgreSQL engine.
package postgres

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/config"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/engine"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/stepwise"
)

// Driver is PostgreSQL's part of a stepwise.Pool.
var Driver = &stepwise.Driver{
	Syntax:  stepwise.Syntax{Postgres: true},
	Connect: connect,
	Reports: func(s *stepwise.Statement) bool { return s.Is(0, "SHOW") },
	Escapes: escapes,
	Explain: "EXPLAIN (COSTS) ", // with the options given, the statement cannot add ANALYZE
	Plan: func(table result.Table) string {
		var lines []string
		for _, row := range table.Rows {
			lines = append(lines, fmt.Sprint(row[0]))
		}
		return strings.Join(lines, "\n")
	},
}

// escaping are the functions that a read-only transaction does not stop: they reach other sessions,
// files or servers, change what no rollback restores, or run SQL that is given as text.
var (
	escapingPrefixes = strings.Fields(`dblink pg_advisory_ pg_try_advisory_ pg_stat_reset pg_stat_statements_reset pg_create_ pg_drop_ pg_copy_
		pg_logical_ pg_replication_origin_ pg_backup_ pg_wal_replay_ pg_log_ pg_read_ pg_ls_ pg_background_ pg_restore_ pg_clear_ postgres_fdw_disconnect
		query_to_xml cursor_to_xml crosstab brin_summarize_ brin_desummarize_ heap_force_ autoprewarm_`)
	escaping = strings.Fields(`pg_terminate_backend pg_cancel_backend set_config nextval setval pg_reload_conf pg_rotate_logfile pg_notify pg_promote
		pg_switch_wal pg_start_backup pg_stop_backup pg_replication_slot_advance pg_sync_replication_slots pg_import_system_collations pg_stat_file
		pg_file_write pg_file_rename pg_file_unlink pg_file_sync pg_truncate_visibility_map gin_clean_pending_list ts_stat ts_rewrite connectby xpath_table
		lo_import lo_export lo_unlink lo_create lo_creat lo_from_bytea lo_put lowrite lo_truncate http_get http_post http_put http_patch http_delete`)
)

func escapes(name string) bool {
	return slices.Contains(escaping, name) || slices.ContainsFunc(escapingPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

func connect(ctx context.Context, entry *config.Entry, database string) (stepwise.Session, error) {
	// The library fills in what it finds in PG* variables and ~/.pgpass; every such field is set again.
	c, err := pgconn.ParseConfig("host=unused password=unused sslmode=disable target_session_attrs=any")
	if err != nil {
		return nil, errors.New("a PG* environment variable is not valid; unset it")
	}
	s := &session{database: cmp.Or(database, entry.Login.User)}
	c.Host, c.Port, c.Database = entry.Address.Host, uint16(entry.Address.Port), s.database
	c.User, c.Password, c.Fallbacks, c.ConnectTimeout = entry.Login.User, entry.Login.Password, nil, 0
	// The lexer and the value forms count on these.
	c.RuntimeParams = map[string]string{
		"application_name": cmp.Or(entry.AppName, "mcp-sqlserver"), "client_encoding": "UTF8", "standard_conforming_strings": "on",
		"DateStyle": "ISO", "extra_float_digits": "3", "bytea_output": "hex",
	}
	c.OnNotice = func(_ *pgconn.PgConn, notice *pgconn.Notice) {
		if s.log != nil {
			s.log.AddMessage(notice.Message)
		}
	}
	if entry.TLS.Encryption != config.Unencrypted {
		if c.TLSConfig, err = engine.TLSConfig(entry.TLS, c.Host); err != nil {
			return nil, err
		}
	}
	if s.conn, err = pgconn.ConnectConfig(ctx, c); err != nil {
		return nil, fmt.Errorf("cannot connect to %s: %s", entry.Server, entry.Login.Redact(loginAdvice(err)))
	}
	return s, nil
}

func loginAdvice(err error) string {
	if raised, ok := errors.AsType[*pgconn.PgError](err); ok {
		return raised.Message + ". Check the entry's user, password and database, and the server's pg_hba.conf"
	} else if unverified, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return unverified.Err.Error() + `. Give the entry its authority in "caFile", or the name in "hostNameInCertificate"`
	} else if strings.Contains(err.Error(), "server refused TLS") {
		return `the server offers no TLS. Turn ssl on there; on a trusted network, the person may set "encrypt": false`
	}
	return errors.Unwrap(err).Error()
}
