package cli

import (
	"fmt"
	"os"
	"strings"
)

// progressBar draws on one line of the terminal. Without a total, a block moves along it.
type progressBar struct{ frames, drawn int }

func (b *progressBar) draw(done, total int64, unit string) {
	const width, block = 30, 4
	filled := strings.Repeat(" ", b.frames%(width-block+1)) + strings.Repeat("=", block)
	count := fmt.Sprint(done)
	if total > 0 {
		filled = strings.Repeat("=", int(width*min(done, total)/total))
		count = fmt.Sprintf("%d of %d", done, total)
	}
	b.frames++
	b.drawn, _ = fmt.Fprintf(os.Stderr, "\r[%-*s] %s %s", width, filled, count, unit)
}

func (b *progressBar) clear() {
	if b.drawn > 0 {
		fmt.Fprintf(os.Stderr, "\r%s\r", strings.Repeat(" ", b.drawn))
	}
}
