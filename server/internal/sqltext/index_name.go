package sqltext

import "strings"

// IndexName makes up a name for an index from the names of its table and keys. It is not quoted.
func IndexName(parts []string) string {
	const longest = 100
	name := []rune("IX_" + strings.NewReplacer("[", "", "]", "", " ", "").Replace(strings.Join(parts, "_")))
	return string(name[:min(len(name), longest)])
}
