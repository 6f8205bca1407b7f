package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/policy"
	"github.com/drover-sh/drover/internal/rules/budget"
)

// RepoFile has a repository's own settings, at its root.
const RepoFile = ".drover.toml"

// WithRepoFile returns the settings with those of a [RepoFile] laid over them, key
// by key. A policy or a limit that would be looser than the person's own is passed over, and
// listed in Ignored. Errors are as those of [Parse].
func (c Config) WithRepoFile(name string, data []byte) (Config, error) {
	if len(data) > maxFileSize {
		return Config{}, tooLarge(name)
	}
	reviewers := map[string]Player{}
	maps.Copy(reviewers, c.Review.Reviewers)
	c.Review.Reviewers, c.Ignored = reviewers, nil

	root, err := parseDocument(data)
	if err != nil {
		return Config{}, locate(name, err)
	}
	for _, e := range root.children() {
		switch e.key() {
		case "worktree":
			err = group{&c.Worktree}.read(e)
		case "task":
			err = c.readRepoTask(name, e)
		case "budget":
			err = c.readRepoBudget(name, e)
		case "commit":
			err = group{&c.Commit}.read(e)
		case "review":
			if err = (group{&c.Review}).read(e); err == nil {
				err = c.checkPlayers(e)
			}
		default:
			err = notForRepo(e)
		}
		if err != nil {
			return Config{}, locate(name, err)
		}
	}
	return c, nil
}

func notForRepo(e entry) error {
	return e.errorf("a repository's settings hold only [review], [worktree], [commit], [task] and [budget.task] tables; move %s under one of them or to config.toml", quote(e.String()))
}

func (c *Config) readRepoTask(name string, e entry) error {
	own := c.Task.Policy
	if err := (group{&c.Task}).read(e); err != nil {
		return err
	}
	if err := c.checkTaskPolicy(e); err != nil {
		return err
	}
	current := cmp.Or(own, c.Policies.Default)
	if chosen, ok := e.child("policy"); ok && !asTight(c.Task.Policy, current) {
		c.ignore(name, chosen, "a repository can only tighten your policy, which is "+quote(current))
		c.Task.Policy = own
	}
	return nil
}

// asTight reports whether asked allows nothing that current does not. A person's own policy has no
// place in the order, so only read-only is tighter than it.
func asTight(asked, current string) bool {
	order := []string{policy.ReadOnly, "ask", "workspace", "open"}
	place := slices.Index(order, asked)
	return asked == current || place == 0 || place > 0 && place < slices.Index(order, current)
}

func (c *Config) readRepoBudget(name string, e entry) error {
	scopes, err := e.table()
	if err != nil {
		return err
	}
	for _, scope := range scopes {
		if scope.key() != "task" {
			return notForRepo(scope)
		}
		if err := budgetTable(new(drover.Budget)).read(scope); err != nil {
			return err
		}
		for _, measure := range scope.children() {
			c.tighten(name, measure)
		}
	}
	return nil
}

// tighten takes in one valid key of a repository's [budget.task].
func (c *Config) tighten(name string, measure entry) {
	if measure.isTable() {
		for _, tool := range measure.children() {
			var calls int64
			_ = limit(&calls, count)(tool)
			c.tightenBy(name, tool, drover.Budget{PerTool: map[string]int64{budget.ToolKey(tool.key()): calls}})
		}
		return
	}
	var asked drover.Budget
	_ = limits{&asked}.keys()[measure.key()].read(measure)
	c.tightenBy(name, measure, asked)
}

// tightenBy is given a budget that sets one limit.
func (c *Config) tightenBy(name string, e entry, asked drover.Budget) {
	if budget.Raises(asked, c.Budgets.Task) {
		c.ignore(name, e, "a repository can only lower the limit in your own [budget.task]")
	} else {
		c.Budgets.Task = budget.Tighter(c.Budgets.Task, asked)
	}
}

func (c *Config) ignore(name string, e entry, why string) {
	c.Ignored = append(c.Ignored, fmt.Sprintf("The setting %s at %s:%d is ignored, because %s.", e, name, e.line(), why))
}
