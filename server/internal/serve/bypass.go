package serve

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"sync"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
)

// textBypass is the stdio transport's way to take a long reply round the SDK.
//
// The SDK marshals each result whole before a transport sees it, and tells a handler nothing that a
// transport could match to the response. So divert keeps the text here and gives the SDK a random
// placeholder, and write streams the text where it finds that.
type textBypass struct{ byPlaceholder sync.Map }

const (
	// longText is the length from which a text is diverted, and that of the pieces in which it is written.
	longText          = 32 << 10
	placeholderPrefix = "long-text:"
)

func (b *textBypass) divert(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		res, err := next(ctx, method, req)
		if reply, isReply := res.(*textResult); isReply && len(reply.Content[0].Text) > longText {
			reply.Content[0].Text = b.keep(reply.Content[0].Text)
		}
		return res, err
	}
}

func (b *textBypass) keep(text string) (placeholder string) {
	placeholder = placeholderPrefix + rand.Text()
	b.byPlaceholder.Store(placeholder, text)
	return placeholder
}

// write sends a message, with a kept text in place of its placeholder. Flush reports any error.
func (b *textBypass) write(out *bufio.Writer, message []byte) {
	before, rest, _ := bytes.Cut(message, []byte(placeholderPrefix))
	key, _, _ := bytes.Cut(rest, []byte(`"`))
	text, kept := b.byPlaceholder.LoadAndDelete(placeholderPrefix + string(key))
	if !kept {
		_, _ = out.Write(message)
		return
	}
	_, _ = out.Write(before)
	writeEscaped(out, text.(string))
	_, _ = out.Write(rest[len(key):])
}

// writeEscaped writes the inside of a JSON string, a piece at a time.
func writeEscaped(out *bufio.Writer, text string) {
	var quoted []byte
	for text != "" {
		end := min(len(text), longText)
		for end < len(text) && !utf8.RuneStart(text[end]) {
			end++
		}
		quoted = result.AppendJSONString(quoted[:0], text[:end])
		_, _ = out.Write(quoted[1 : len(quoted)-1])
		text = text[end:]
	}
}
