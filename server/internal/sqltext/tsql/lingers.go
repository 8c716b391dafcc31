package tsql

import (
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext"
)

// lingering are the words that leave state which some engine keeps across a session's reset.
var lingering = [...]string{"CONTEXT_INFO", "IDENTITY_INSERT", "SP_SET_SESSION_CONTEXT"}

// lingers looks in strings too, since any of them may be run as dynamic SQL. A false alarm costs
// only a new login.
func (s *Stream) lingers() bool {
	for i, t := range s.Tokens {
		if t.End-t.Start < shortestLingering || t.Kind == sqltext.Variable {
			continue
		}
		isOnlyRead := s.Is(i, "CONTEXT_INFO") && !s.Is(i-1, "SET") && !s.isValue(i+1)
		if !isOnlyRead && namesLingering(s.Text(i)) {
			return true
		}
	}
	return false
}

const shortestLingering = uint32(len("CONTEXT_INFO"))

func namesLingering(text string) bool {
	if !strings.Contains(text, "_") {
		return false
	}
	text = strings.ToUpper(text)
	for _, word := range lingering {
		if strings.Contains(text, word) {
			return true
		}
	}
	return false
}
