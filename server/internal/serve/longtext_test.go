package serve

import (
	"bufio"
	"encoding/json"
	"strings"
	"testing"
)

func TestALongTextArrivesWhole(t *testing.T) {
	var texts longTexts
	for shift := range 8 { // so that each kind of character meets the end of a piece
		text := strings.Repeat("a", shift) + strings.Repeat("\"é😀\\\n\u2028"+ticketPrefix, 9000)
		for body, want := range map[string]string{texts.park(text): text, ticketPrefix + "forged": ticketPrefix + "forged"} {
			var line strings.Builder
			out := bufio.NewWriter(&line)
			texts.write(out, []byte(`["`+body+`"]`))
			_ = out.Flush()
			var got []string
			if err := json.Unmarshal([]byte(line.String()), &got); err != nil || got[0] != want {
				t.Fatalf("shift %d: %v", shift, err)
			}
		}
	}
}
