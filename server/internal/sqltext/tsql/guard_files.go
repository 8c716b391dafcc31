package tsql

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext"
)

// This file holds the reads of the server's own machine: backup files, folders and the registry.

// PathProcedures report on the path in their first argument.
var PathProcedures = []string{"xp_dirtree", "xp_fileexist", "xp_subdirs"}

// RegistryProcedures read the key in their second argument.
var RegistryProcedures = []string{
	"xp_instance_regenumvalues", "xp_instance_regread", "xp_regenumvalues", "xp_regread",
}

// HarmlessRegistryKeys are keys of HKEY_LOCAL_MACHINE with no secrets. Others can hold passwords.
var HarmlessRegistryKeys = []string{
	`HARDWARE\DESCRIPTION\System\BIOS`,
	`HARDWARE\DESCRIPTION\System\CentralProcessor\0`,
	`SOFTWARE\Microsoft\MSSQLServer\MSSQLServer`,
	`SOFTWARE\Microsoft\MSSQLServer\MSSQLServer\Parameters`,
	`SOFTWARE\Microsoft\MSSQLServer\Setup`,
	`SYSTEM\CurrentControlSet\Control\Power\User\PowerSchemes`,
	`SYSTEM\CurrentControlSet\Services\pvscsi\Parameters\Device`,
}

const (
	notLocalPath = "passes only with a local path, written as a literal: " +
		"a share or URL would be sent the service's credentials"
	notHarmlessKey = "may read secrets from the registry; only literal keys for hardware, the power plan and " +
		"the instance's settings pass. See sys.dm_server_registry and sys.dm_server_services"
)

// literalAt is the value of a plain string literal at i, or "" for anything else.
func (s *Stream) literalAt(i int) string {
	if s.At(i).Kind != sqltext.String || !s.endsArgument(i+1) {
		return ""
	}
	value, _ := s.stringAt(i) // "" if it is in doubt
	return value
}

// isLocalPath accepts C:\x, /x and a relative path. It refuses \\host, //host, \??\UNC and URLs.
func isLocalPath(path string) bool {
	if len(path) > 2 && isLetter(path[0]) && path[1] == ':' {
		return true
	}
	first, _ := utf8.DecodeRuneInString(strings.TrimPrefix(path, "/"))
	return (unicode.IsLetter(first) || unicode.IsDigit(first)) && !strings.Contains(path, ":")
}

// readsHarmlessKey judges the arguments, from token i, of one of the RegistryProcedures.
func (s *Stream) readsHarmlessKey(i int) bool {
	root := s.skipArgumentName(i, "@rootkey")
	if !strings.EqualFold(s.literalAt(root), "HKEY_LOCAL_MACHINE") || !s.IsSymbol(root+1, ",") {
		return false
	}
	key := strings.TrimSuffix(s.literalAt(s.skipArgumentName(root+2, "@key")), `\`)
	return isASCII(key) && slices.ContainsFunc(HarmlessRegistryKeys, func(harmless string) bool {
		return strings.EqualFold(harmless, key)
	})
}

// backupListing reads a RESTORE at token i that only lists what a local backup file holds, and
// returns the index after it.
func (s *Stream) backupListing(i int) (next int, _ *sqltext.Refusal) {
	if !s.Is(i+1, "HEADERONLY", "FILELISTONLY", "LABELONLY") || !s.Is(i+2, "FROM") {
		return i, s.refuse(i, mayWrite)
	}
	next = i + 2
	for more := true; more; more = s.IsSymbol(next, ",") {
		if !s.Is(next+1, "DISK") || !s.IsSymbol(next+2, "=") || !isLocalPath(s.literalAt(next+3)) {
			return i, s.refuse(i, notLocalPath)
		}
		next += 4
	}
	for more := s.Is(next, "WITH"); more; more = s.IsSymbol(next, ",") {
		switch {
		case s.Is(next+1, "FILE") && s.IsSymbol(next+2, "=") && s.isValue(next+3):
			next += 4
		case s.Is(next+1, "CHECKSUM", "NO_CHECKSUM", "CONTINUE_AFTER_ERROR", "STOP_ON_ERROR", "NOUNLOAD"):
			next += 2
		default:
			return i, s.refuse(i, "has an option that is not known to only read")
		}
	}
	return next, nil
}

// onlyListsBackups reports whether the tokens hold nothing but backup listings and USE.
func (s *Stream) onlyListsBackups() bool {
	for i := 0; i < len(s.Tokens); {
		switch {
		case s.IsSymbol(i, ";"):
			i++
		case s.Is(i, "USE") && s.At(i+1).IsName():
			i += 2
		case s.Is(i, "RESTORE"):
			next, refusal := s.backupListing(i)
			if refusal != nil {
				return false
			}
			i = next
		default:
			return false
		}
	}
	return true
}
