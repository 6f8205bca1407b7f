package config

import (
	"slices"
	"strings"
	"time"
)

// MaxRounds is the highest cap that a review may have.
const MaxRounds = 50

// Review is how reviews run wherever no flag says otherwise.
type Review struct {
	// Agent and Model are for every role that has none of its own.
	Agent, Model string
	// Angles are chosen by what changed if empty.
	Angles []string
	Rounds int
	// Verify is a shell command that must pass.
	Verify        string
	VerifyTimeout time.Duration
	// Bots are the logins whose threads may reach the fixer without write access.
	Bots []string
	// Reviewers is by angle.
	Reviewers    map[string]Player
	Judge, Fixer Player
}

// A Player is who takes a role in a review. Either field may be empty.
type Player struct{ Agent, Model string }

func (r *Review) keys() table {
	return table{
		"agent":          word(&r.Agent),
		"model":          word(&r.Model),
		"angles":         names(&r.Angles, `["correctness", "tests"]`),
		"rounds":         integer(&r.Rounds, 1, MaxRounds),
		"verify":         shellCommand(&r.Verify),
		"verify_timeout": duration(&r.VerifyTimeout, time.Millisecond, day),
		"bots":           names(&r.Bots, `["my-linter[bot]"]`),
		"reviewers":      named[Player, *Player](r.Reviewers),
		"judge":          group{&r.Judge},
		"fixer":          group{&r.Fixer},
	}
}

func (p *Player) keys() table { return table{"agent": word(&p.Agent), "model": word(&p.Model)} }

// checkPlayers refuses an unknown agent anywhere under [review]. It has to run
// last, since [agents] may come later in the file.
func (c Config) checkPlayers(e entry) error {
	for _, child := range e.children() {
		if name, isName := child.value.(string); isName && child.key() == "agent" {
			if _, err := c.Agent(name); err != nil {
				return child.errorf("%s: %v", child, err)
			}
		} else if err := c.checkPlayers(child); err != nil {
			return err
		}
	}
	return nil
}

// names reads a list into a new slice, so that it changes no copy of the old one.
func names(into *[]string, example string) value {
	return func(e entry) error {
		if _, ok := e.value.([]any); !ok {
			return e.mustBe("a list of names, such as "+example, false)
		}
		*into = nil
		for _, item := range e.list() {
			var name string
			if err := word(&name)(item); err != nil {
				return err
			}
			if slices.Contains(*into, name) {
				return item.errorf("%s has %s twice; keep one", e, quote(name))
			}
			*into = append(*into, name)
		}
		return nil
	}
}

// shellCommand takes an empty string too, with which one file undoes another's.
func shellCommand(into *string) value {
	return func(e entry) error {
		s, ok := e.value.(string)
		switch {
		case !ok:
			return e.mustBe(`a shell command in quotes, such as "make test"`, false)
		case strings.ContainsRune(s, 0):
			return e.errorf("%s cannot hold a NUL character; remove it", e)
		}
		*into = strings.TrimSpace(s)
		return nil
	}
}
