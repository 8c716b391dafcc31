package fleet

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"path/filepath"
	"sync"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/config"
)

// View is the connections as one caller may see them. A Fleet is the view of all.
type View interface {
	Current() *Snapshot
	Reload() *Snapshot
}

// Limited is a token's view. What the token may not reach is not in its snapshots at all, so no
// tool, hint or error can name it.
type Limited struct {
	Fleet *Fleet
	// Token finds the token's rights in each new snapshot. Nil means that it was revoked.
	Token func(*Snapshot) *config.Token

	mu          sync.Mutex
	whole, part *Snapshot
}

// Current returns the token's part of the current snapshot.
func (l *Limited) Current() *Snapshot { return l.narrow(l.Fleet.Current()) }

// Reload reads the file again, and closes only the pools that the token reaches.
func (l *Limited) Reload() *Snapshot {
	token := l.Token(l.Fleet.Current())
	return l.narrow(l.Fleet.reload(func(entry *config.Entry) bool {
		return token != nil && token.Reaches(entry.Group)
	}))
}

func (l *Limited) narrow(whole *Snapshot) *Snapshot {
	l.mu.Lock()
	defer l.mu.Unlock()
	if whole != l.whole {
		l.whole = whole
		l.part = whole.seenBy(l.Token(whole))
	}
	return l.part
}

func (s *Snapshot) seenBy(token *config.Token) *Snapshot {
	file := &config.File{Location: config.Location{Label: "the shared server's connections file"}, Exports: s.Exports}
	part := &Snapshot{File: file, instances: map[string]*Instance{}}
	if token == nil {
		part.Err = errors.New("this token was revoked")
		return part
	}
	owner := sha256.Sum256([]byte(token.Name))
	part.ReadOnly = token.ReadOnly
	file.Exports.Folder = filepath.Join(s.Exports.Folder, "shared", hex.EncodeToString(owner[:16]))
	for _, entry := range s.Entries {
		if token.Reaches(entry.Group) {
			file.Entries = append(file.Entries, entry)
			part.instances[entry.Name] = s.instances[entry.Name]
		}
	}
	for _, disabled := range s.Disabled {
		// Its name may be its twin's, in another group.
		hiddenTwin := s.instances[disabled.Name] != nil && part.instances[disabled.Name] == nil
		if token.Reaches(disabled.Group) && !hiddenTwin {
			file.Disabled = append(file.Disabled, disabled)
		}
	}
	if token.Groups == nil {
		file.Warnings = s.Warnings
		part.Err = s.Err
	} else if s.Err != nil {
		part.Err = errors.New("the connections file cannot be read; tell whoever runs this server")
	}
	return part
}

// Sessions counts the sessions of each connection that has been used.
func (s *Snapshot) Sessions(count func(connection string, busy, idle int)) {
	for _, entry := range s.Entries {
		instance := s.instances[entry.Name]
		instance.mu.Lock()
		pool := instance.pool
		instance.mu.Unlock()
		if pool != nil {
			busy, idle := pool.Sessions()
			count(entry.Name, busy, idle)
		}
	}
}
