package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A setting checks the value of one key and stores it.
type setting interface {
	read(entry) error
}

// A table holds the valid keys of a TOML table. Letter case matters in them.
type table map[string]setting

// A section is a struct that a TOML table fills.
type section interface {
	// keys binds each key to its field.
	keys() table
}

// A settler is a section with rules that span several keys, or defaults that
// depend on others. It is settled once the keys are read.
type settler interface {
	settle(entry) error
}

// A group is the setting for a table such as [continue].
type group struct{ section }

func (g group) read(e entry) error {
	children, err := e.table()
	if err != nil {
		return err
	}
	keys := g.keys()
	for _, child := range children {
		setting, ok := keys[child.key()]
		if !ok {
			return unknownKey(child, keys)
		}
		if err := setting.read(child); err != nil {
			return err
		}
	}
	if s, ok := g.section.(settler); ok {
		return s.settle(e)
	}
	return nil
}

// named is the setting for tables that the user names, such as [agents.NAME].
// A table overrides only the keys that it sets in an item that exists already.
type named[T any, P interface {
	*T
	section
}] map[string]T

func (n named[T, P]) read(e entry) error {
	children, err := e.table()
	if err != nil {
		return err
	}
	for _, child := range children {
		if _, misplaced := keyHomes(child)[child.key()]; misplaced && !child.isTable() {
			return unknownKey(child, nil)
		}
		if !isWord(child.key()) {
			return child.errorf("the name of [%s] must be %s", child, wordRule)
		}
		item := n[child.key()]
		if err := (group{P(&item)}).read(child); err != nil {
			return err
		}
		n[child.key()] = item
	}
	return nil
}

func (named[T, P]) keys() table { return P(new(T)).keys() }

// unknownKey points to the table where the key belongs or to the nearest valid
// key, and otherwise lists the valid ones.
func unknownKey(e entry, valid table) error {
	unknown := fmt.Sprintf("unknown key %s %s", quote(e.key()), place(e.path[:len(e.path)-1]))
	names := slices.Sorted(maps.Keys(valid))
	homes := keyHomes(e)

	if home, ok := homes[e.key()]; ok {
		return e.errorf("%s; it belongs %s", unknown, place(home))
	}
	if hint := DidYouMean(e.key(), names); hint != "" {
		return e.errorf("%s%s", unknown, hint)
	}
	if key, ok := nearest(e.key(), slices.Sorted(maps.Keys(homes))); ok {
		return e.errorf("%s; did you mean %q %s?", unknown, key, place(homes[key]))
	}
	return e.errorf("%s; the valid keys are %s", unknown, strings.Join(names, ", "))
}

// keyHomes maps every key that a stray one may stand for to the path of a table
// that takes it.
func keyHomes(stray entry) map[string][]string {
	homes := map[string][]string{}
	keys := new(Config).keys()
	if top := stray.path[0]; top == "review" || top == "forges" { // The other tables' keys would only mislead here.
		table{top: keys[top]}.collectHomes(nil, homes)
		return homes
	}
	delete(keys, "forges") // Its keys are common words, which other tables have too.
	keys.collectHomes(nil, homes)
	// Whoever writes these elsewhere is not thinking of reviews.
	delete(homes, "agent")
	delete(homes, "model")
	return homes
}

func (t table) collectHomes(path []string, homes map[string][]string) {
	for _, key := range slices.Sorted(maps.Keys(t)) {
		if _, taken := homes[key]; !taken || len(path) <= len(homes[key]) {
			homes[key] = path
		}
		switch inner := t[key].(type) {
		case group:
			inner.keys().collectHomes(slices.Concat(path, []string{key}), homes)
		case ruleList:
			new(ruleDraft).keys().collectHomes(slices.Concat(path, []string{key}), homes)
		case interface{ keys() table }:
			inner.keys().collectHomes(slices.Concat(path, []string{key, "NAME"}), homes)
		}
	}
}

func place(path []string) string {
	if len(path) == 0 {
		return "at the top level"
	}
	return "under [" + dotted(path) + "]"
}
