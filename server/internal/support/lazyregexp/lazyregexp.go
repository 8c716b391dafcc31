// Package lazyregexp compiles regular expressions at their first use, so that the program starts quickly.
package lazyregexp

import (
	"regexp"
	"sync"
)

// New returns a function that gives the compiled pattern. It panics then if the pattern is not valid.
func New(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
