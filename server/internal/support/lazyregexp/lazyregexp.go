// Package lazyregexp keeps work out of the program's start.
package lazyregexp

import (
	"regexp"
	"sync"
)

// New compiles a pattern at its first use.
func New(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
