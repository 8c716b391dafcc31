package serve

import (
	"bufio"
	"encoding/json"
	"strings"
	"testing"
)

func TestALongTextArrivesWhole(t *testing.T) {
	var bypass textBypass
	for shift := range 8 { // so that each kind of character meets the end of a piece
		text := strings.Repeat("a", shift) + strings.Repeat("\"é😀\\\n\u2028"+placeholderPrefix, 9000)
		const forged = placeholderPrefix + "forged"
		for body, want := range map[string]string{bypass.keep(text): text, forged: forged} {
			var line strings.Builder
			out := bufio.NewWriter(&line)
			bypass.write(out, []byte(`["`+body+`"]`))
			_ = out.Flush()
			var got []string
			if err := json.Unmarshal([]byte(line.String()), &got); err != nil || got[0] != want {
				t.Fatalf("shift %d: %v", shift, err)
			}
		}
	}
}
