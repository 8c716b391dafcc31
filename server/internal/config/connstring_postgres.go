package config

import (
	"cmp"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/support/lazyregexp"
)

// severalHosts does not match host,port.
var severalHosts = lazyregexp.New(`,.*[^\d\s]`)

// adaptPostgres turns what PostgreSQL's clients call things into an entry's settings.
func (r *reader) adaptPostgres(s settings) {
	host, _ := s["server"].(literal)
	switch {
	case severalHosts().MatchString(string(host)):
		r.refuseString("it names several hosts; give each its own entry, in one group")
		delete(s, "server")
		delete(s, "port")
	case strings.HasPrefix(string(host), "/"):
		r.refuseString("it names a Unix socket, and only TCP is supported; use localhost")
		delete(s, "server")
	}
	if s["readOnly"] == false { // a string may lock an entry, never unlock it
		delete(s, "readOnly")
	}
	if schema := s.take("schema"); schema != "" { // Prisma's: one exact name
		s["searchPath"] = []any{literal(schema)}
	}
	r.serverOptions(s)
	r.sslMode(s)
	r.sslFiles(s)
}

var searchPathOption = lazyregexp.New(`(?is)^\s*(?:-c\s*|--)search[_-]path=((?:\\.|[^\\\s])*)\s*$`)

// serverOptions refuses what it cannot apply, since an option such as role may be what keeps a login harmless.
func (r *reader) serverOptions(s settings) {
	options := s.take("options")
	if strings.TrimSpace(options) == "" {
		return
	}
	match := searchPathOption().FindStringSubmatch(options)
	if match == nil {
		r.refuseString("options can only be -c search_path=...; set anything else with ALTER ROLE ... SET")
		return
	}
	s["searchPath"] = literal(dropBackslashes(match[1]))
}

// sslMode lowers safety only where the string explicitly asks for that. So require is
// verified, though libpq would take any certificate, and prefer never falls back to plain text.
func (r *reader) sslMode(s settings) {
	if squeeze(s.take("sslaccept")) == "accept_invalid_certs" {
		s["trustServerCertificate"] = true
	}
	ssl := s.take("ssl")
	switch strings.ReplaceAll(squeeze(cmp.Or(s.take("sslmode"), ssl)), "-", "") {
	case "", "allow", "prefer":
	case "disable", "false", "0":
		s["encrypt"] = Unencrypted
	case "require", "true", "1":
		s["encrypt"] = Encrypted
	case "verifyca", "verifyfull":
		s["encrypt"] = Encrypted
		s["trustServerCertificate"] = false
	case "noverify":
		s["encrypt"] = Encrypted
		s["trustServerCertificate"] = true
	default:
		r.refuseString("sslmode must be disable, allow, prefer, require, verify-ca, verify-full or no-verify")
	}
}

func (r *reader) sslFiles(s settings) {
	if s["caFile"] == literal("system") {
		s["caFile"] = literal("")
	}
	if (s["cert"] == nil) != (s["key"] == nil) && !r.waiting[stringKey] {
		r.refuseString("sslcert and sslkey go together; the certificate of the server's authority goes in sslrootcert")
		return
	}
	for _, key := range []string{"cert", "key"} {
		path := s.take(key)
		if path == "" {
			continue
		}
		content, err := r.origin.resolve("file", path, r.unlock)
		if err != nil {
			r.refuseString(err.Error())
		}
		s[key] = literal(content)
	}
}
