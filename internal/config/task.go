package config

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/drover-sh/drover"
)

// Task has the terms of a new task, where its request names none.
type Task struct {
	// Worktree makes every new session in a repository a task.
	Worktree bool
	Verify   string
	Review   bool
	Policy   string
	Base     string
	Land     drover.Land
	Strategy drover.Strategy
}

func defaultTask() Task { return Task{Land: drover.LandManual, Strategy: drover.StrategySquash} }

func (t *Task) keys() table {
	return table{
		"worktree": boolean(&t.Worktree),
		"verify":   shellCommand(&t.Verify),
		"review":   boolean(&t.Review),
		"policy":   word(&t.Policy),
		"base":     checked(&t.Base, CheckBase),
		"land":     checked(&t.Land, CheckLand),
		"strategy": checked(&t.Strategy, CheckStrategy),
	}
}

func (*Task) settle(entry) error { return nil }

// checkTaskPolicy is given [task]. It has to run last, since [policies] may come later in the file.
func (c Config) checkTaskPolicy(task entry) error {
	if chosen, ok := task.child("policy"); ok {
		if _, err := c.Policies.Get(c.Task.Policy); err != nil {
			return chosen.errorf("%s: %v", chosen, err)
		}
	}
	return nil
}

// checked reads a string by the same rule as a request's.
func checked[T ~string](into *T, check func(T) error) value {
	return func(e entry) error {
		s, ok := e.value.(string)
		if !ok {
			return e.mustBe("a string in quotes", false)
		}
		if err := check(T(s)); err != nil {
			return e.errorf("%s: %v", e, err)
		}
		*into = T(s)
		return nil
	}
}

// CheckLand refuses what is not a way to land.
func CheckLand(land drover.Land) error {
	switch land {
	case drover.LandManual, drover.LandMerge, drover.LandPull, drover.LandPullMerge:
		return nil
	}
	return fmt.Errorf("%.40q is not a way to land; use manual, merge, pr or pr-merge", land)
}

// CheckStrategy refuses what is not a strategy.
func CheckStrategy(strategy drover.Strategy) error {
	switch strategy {
	case drover.StrategySquash, drover.StrategyMerge, drover.StrategyRebase:
		return nil
	}
	return fmt.Errorf("%.40q is not a strategy; use squash, merge or rebase", strategy)
}

// CheckBase refuses what git could read as an option, a range or a path. It takes "", which stands for HEAD.
func CheckBase(base string) error {
	const longest = 255
	odd := func(r rune) bool { return !unicode.IsPrint(r) || strings.ContainsRune(` :?*[\`+"\uFFFD", r) }
	if len(base) > longest || strings.IndexAny(base, "-^") == 0 || strings.Contains(base, "..") || strings.ContainsFunc(base, odd) {
		return fmt.Errorf("%.80q is not a base; give a branch, a tag or a commit", base)
	}
	return nil
}
