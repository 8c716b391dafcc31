package config

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
)

const maxEntries = 10_000

// File is a connections file, read.
type File struct {
	Location Location
	Entries  []*Entry
	Disabled []Disabled
	Warnings []string
	Exports  Exports
	// Tokens is nil if the file has no such list.
	Tokens []*Token
	// Barred are the digests of disabled tokens, which no other list of tokens may let in.
	Barred [][sha256.Size]byte
}

// Disabled is an entry that cannot be used.
type Disabled struct {
	Name   string `json:"name"`
	Group  string `json:"connectionGroup,omitempty"`
	Reason string `json:"reason"`
}

// Parse reads a location's content. A bad entry is disabled; only a bad file is an error.
func Parse(location Location, content []byte) (*File, error) {
	file := &File{Location: location}
	if err := file.parse(content); err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", location, err)
	}
	return file, nil
}

func (f *File) parse(content []byte) error {
	root, err := parseJSON(content)
	if err != nil {
		return err
	}
	list, objects, err := f.sections(root)
	if err != nil {
		return err
	}
	origin := origin{location: f.Location}
	origin.tracked = f.Location.Foreign && trackedByGit(f.Location.Path)
	if err := f.readExports(objects["exports"], origin); err != nil {
		return err
	}
	inherited := flatten(objects["defaults"], func(warning string) { f.warn("defaults", warning) })
	delete(inherited, "name")
	seen := make(map[string]bool, len(list))
	for i, item := range list {
		f.add(i, item, inherited, origin, seen)
	}
	if tokens, present := objects["tokens"]; present {
		f.readTokens(tokens[0].value.([]any), origin)
	}
	return nil
}

func (f *File) sections(root any) (list []any, objects map[string]object, err error) {
	objects = map[string]object{}
	top, _ := root.(object)
	found := false
	for _, m := range top {
		var ok bool
		switch key := strings.ToLower(m.key); key {
		case "connections":
			if found {
				return nil, nil, errors.New(`"connections" appears twice; join the two lists`)
			}
			if list, found = m.value.([]any); !found {
				return nil, nil, errors.New(`"connections" must be a list in [ ]`)
			}
		case "tokens":
			if _, ok = m.value.([]any); !ok || objects[key] != nil {
				return nil, nil, errors.New(`"tokens" must be one list in [ ]`)
			}
			objects[key] = object{m}
		case "defaults", "exports":
			if objects[key], ok = m.value.(object); !ok {
				return nil, nil, fmt.Errorf("%q must be an object in { }", key)
			}
		default:
			if !ignored(m.key) {
				f.warn("top level", unknownKey("", m.key, []string{"connections", "defaults", "exports", "tokens"}))
			}
		}
	}
	switch {
	case !found:
		return nil, nil, errors.New(`it has no "connections" list; it should hold {"connections": [...]}`)
	case len(list) > maxEntries:
		return nil, nil, fmt.Errorf("it has %d entries and the limit is 10,000", len(list))
	}
	return list, objects, nil
}

func (f *File) add(index int, item any, inherited settings, origin origin, seen map[string]bool) {
	label := fmt.Sprintf("entry %d", index+1)
	members, ok := item.(object)
	if !ok {
		f.Disabled = append(f.Disabled, Disabled{Name: label, Reason: "it must be an object in { }"})
		return
	}
	var warnings []string
	own := flatten(members, func(warning string) { warnings = append(warnings, warning) })
	entry, more, err := (&draft{inherited: inherited, own: own, origin: origin}).build(false)
	if entry.Name != "" {
		label = entry.Name
		if seen[label] {
			err = errors.New("an earlier entry has this name; names must be unique")
		}
		seen[label] = true
	}
	for _, warning := range append(warnings, more...) {
		f.warn(label, warning)
	}
	if err != nil {
		f.Disabled = append(f.Disabled, Disabled{Name: label, Group: entry.Group, Reason: err.Error()})
		return
	}
	f.Entries = append(f.Entries, entry)
}

func (f *File) warn(where, warning string) { f.Warnings = append(f.Warnings, where+": "+warning) }
