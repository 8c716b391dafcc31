package config

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/dialect"
)

func (r *reader) engine(e *Entry) {
	key := cmp.Or(strings.ToLower(r.text("engine")), dialect.SQLServer.Key())
	if i := slices.Index(dialect.Keys, key); i >= 0 {
		e.Dialect = dialect.Dialect(i)
	} else {
		r.fail(`"engine" must be "sqlserver", "postgres" or "sqlite"`)
	}
}

// file takes "database" as a path, from the folder of the connections file.
func (r *reader) file(e *Entry) {
	switch {
	case r.origin.source.Foreign: // it could name a browser's store of passwords
		r.fail("%v", r.origin.distrust("an SQLite file"))
	case e.Database == "" && !r.waiting["database"]:
		r.fail(`"database" is missing; for SQLite it is the file's path`)
	}
	e.Server, e.File = "local", r.origin.path(e.Database)
}
