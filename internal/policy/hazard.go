package policy

import (
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/policy/shell"
)

var tables = sync.OnceValue(func() (t struct {
	hazards                     [len(hazards)]forms
	interpreters, local, remote forms
},
) {
	for i, h := range hazards {
		t.hazards[i] = parseForms(h.forms)
	}
	t.interpreters, t.local, t.remote = parseForms(interpreters), parseForms(localLaunchers), parseForms(remoteLaunchers)
	return t
})

// hazardGuards has a rule for each of the [hazards] with this action.
func hazardGuards(action drover.Action) (rules []rule) {
	for i, h := range hazards {
		matches := func(_ *judge, a *act) bool {
			return a.command != nil && (a.command.hazards[i] || h.name == forgeChange && a.command.push == deletesBranch)
		}
		if h.action == action {
			rules = append(rules, rule{verdict: Verdict{Action: action, Rule: h.name, Reason: h.reason}, matches: matches, atLeast: action == drover.ActionAsk})
		}
	}
	return rules
}

// maxLaunchers is how many launchers in a row are seen through.
const maxLaunchers = 5

// findHazards notes in c those of a command, which is c itself or one that c starts.
// They all count as c's, so that a user's rule on c has the last word.
func (j *judge) findHazards(c *command, run *shell.Command, local bool, depth int) {
	t, program := tables(), programName(run.Args[0])
	var in *invocation
	read := func() *invocation {
		if in == nil {
			in = readInvocation(run)
		}
		return in
	}
	for i, table := range t.hazards {
		matches := func(f form) bool { return j.spend(len(run.Args)) && f.matches(read()) }
		if slices.ContainsFunc(table[program], matches) && !in.onlyTells() {
			c.hazards[i] = true
		}
	}
	follow := func(launchers forms, local, takesLines bool) {
		for _, f := range launchers[program] {
			for inner := range j.launched(f, read(), takesLines) {
				if local {
					j.addRemovals(c, inner)
				}
				j.findHazards(c, inner, local, depth+1)
			}
		}
	}
	if depth < maxLaunchers {
		follow(t.interpreters, local, false)
		follow(t.local, local, true)
		follow(t.remote, false, true)
	}
}

// launched yields the commands that a launcher may start. Any word that may be the
// value of one of its flags may as well be the program.
func (j *judge) launched(launcher form, in *invocation, takesLines bool) iter.Seq[*shell.Command] {
	return func(yield func(*shell.Command) bool) {
		for rest := range after(launcher.words, in.operands) {
			for _, first := range rest {
				args := in.Args[first.index:]
				isLine := strings.ContainsAny(first.text, " \n")
				if isLine {
					args = []string{"sh", "-c", args[0]}
				}
				if (takesLines || !isLine) && j.spend(len(in.Args)+len(first.text)) {
					started := in.Start(args, j)
					for i := range started {
						if len(started[i].Args) > 0 && !yield(&started[i]) {
							return
						}
					}
				}
				if !first.mayBeValue || j.err != nil {
					break
				}
			}
		}
	}
}

// addRemovals counts what a launched command deletes among the files of c.
func (j *judge) addRemovals(c *command, inner *shell.Command) {
	for _, u := range usesOf(inner) {
		if u.access == removes {
			u.name = shell.Join(inner.Dir, u.name)
			c.files = j.appendFiles(c.files, u)
		}
	}
}
