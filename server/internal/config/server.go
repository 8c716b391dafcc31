package config

import (
	"fmt"
	"strings"
)

// DefaultPoolSize is the default of pool.max.
const DefaultPoolSize = 10

// ServerKey is equal for the entries that name the same server, whatever their logins and databases.
func (e *Entry) ServerKey() string {
	if e.File != "" {
		return e.File
	}
	return strings.ToLower(fmt.Sprint(e.Address.Host, "|", e.Address.Port, "|", e.Address.Instance))
}
