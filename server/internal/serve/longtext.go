package serve

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"sync"
	"unicode/utf8"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
)

// longTexts carries large replies past the SDK, which would escape and copy each one whole before
// its first byte left. The SDK sees only a ticket.
type longTexts struct{ byTicket sync.Map }

type longTextsKey struct{}

const (
	longText     = 32 << 10
	ticketPrefix = "long-text:"
)

func (l *longTexts) park(text string) (ticket string) {
	ticket = ticketPrefix + rand.Text()
	l.byTicket.Store(ticket, text)
	return ticket
}

// write sends a result, with its text in place of a ticket, escaped a piece at a time.
func (l *longTexts) write(out *bufio.Writer, body []byte) {
	var parked any
	before, rest, found := bytes.Cut(body, []byte(ticketPrefix))
	ticket, after, _ := bytes.Cut(rest, []byte(`"`))
	if found {
		parked, found = l.byTicket.LoadAndDelete(ticketPrefix + string(ticket))
	}
	if !found {
		_, _ = out.Write(body) // Flush reports any error
		return
	}
	_, _ = out.Write(before)
	var escaped []byte
	for text := parked.(string); text != ""; {
		end := min(len(text), longText)
		for end < len(text) && !utf8.RuneStart(text[end]) {
			end++
		}
		escaped, text = result.AppendJSONString(escaped[:0], text[:end]), text[end:]
		_, _ = out.Write(escaped[1 : len(escaped)-1])
	}
	_, _ = out.Write(append([]byte(`"`), after...))
}
