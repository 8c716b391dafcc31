package result

// MaxReplyBytes bounds, on the wire, every reply but that of query.
const MaxReplyBytes = 40_000

// Room is what is left of a reply for its list, after the rest of it and a note.
func Room(rest any) int { return MaxReplyBytes - reserve - WireSize(JSON(rest)) }

// Page returns the items from offset that fit in room, and the offset of the next page, or 0
// after the last. A page always advances.
func Page[T any](items []T, offset, room int) (page []T, next int) {
	page = items[min(offset, len(items)):]
	for i := range page {
		if room -= WireSize(JSON(&page[i])) + 1; room < 0 && i > 0 {
			return page[:i], offset + i
		}
	}
	return page, 0
}

// PageText returns the text from a character offset that fits in room, ending on a whole line
// where it can, and the offset of the next page, or 0 after the last.
func PageText(text string, offset, room int) (page string, next int) {
	text = text[len(firstChars(text, offset)):]
	chars, lineEnd, lineChars := 0, 0, 0
	var escaped []byte
	for i, r := range text {
		escaped = AppendJSONString(escaped[:0], string(r))
		if room -= jsonWireSize(escaped[1 : len(escaped)-1]); room < 0 && i > 0 {
			if lineEnd > i/2 {
				i, chars = lineEnd, lineChars
			}
			return text[:i], offset + chars
		}
		if chars++; r == '\n' {
			lineEnd, lineChars = i+1, chars
		}
	}
	return text, 0
}
