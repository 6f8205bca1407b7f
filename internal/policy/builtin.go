package policy

import (
	"slices"
	"strings"
	"sync"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent/known"
)

// ReadOnly names the strictest of the built-in policies.
const ReadOnly = "read-only"

// BuiltInNames lists the policies that need no configuration, the default first.
func BuiltInNames() []string { return []string{"workspace", ReadOnly, "ask", "open"} }

// BuiltIn returns one of [BuiltInNames].
func BuiltIn(name string) (Policy, bool) {
	p, ok := builtIns()[name]
	return p, ok
}

var builtIns = sync.OnceValue(func() map[string]Policy {
	policies := map[string]Policy{}
	add := func(name string, rules []rule, fallback drover.Action, reason string) {
		for i := range rules {
			rules[i].verdict.Rule = name + ": " + rules[i].verdict.Rule
		}
		policies[name] = Policy{name, rules, userVerdict(fallback, name+": default", reason)}
	}
	harmless := rule{verdict: Verdict{Action: drover.ActionAllow, Rule: "harmless"}, matches: (*judge).isHarmless}
	add("workspace", workspaceGuards(), drover.ActionAllow, "")
	add("ask", append(workspaceGuards(), harmless), drover.ActionAsk,
		"This call may change something, so a person has to approve it.")
	// Its other denials would advise changes that it does not allow either.
	add(ReadOnly, append(secretGuards(), harmless), drover.ActionDeny,
		"This session is read-only. Read and search with your file tools, or with plain commands such as cat, grep, find "+
			"and git diff, and describe any change in your answer instead of making it.")
	add("open", nil, drover.ActionAllow, "")
	return policies
})

// workspaceGuards has those that ask last, so that none comes before a denial.
func workspaceGuards() []rule {
	return slices.Concat(changeGuards(), secretGuards(), []rule{outsideGuard()}, hazardGuards(drover.ActionDeny), hazardGuards(drover.ActionAsk))
}

func guard(name string, matches func(*judge, *act) bool, reason string) rule {
	return rule{verdict: Verdict{Action: drover.ActionDeny, Rule: name, Reason: reason}, matches: matches}
}

func pushes(risk pushRisk) func(*judge, *act) bool {
	return func(_ *judge, a *act) bool { return a.command != nil && a.command.push == risk }
}

func onFile(test func(*judge, *file) bool) func(*judge, *act) bool {
	return func(j *judge, a *act) bool { return a.file != nil && test(j, a.file) }
}

func changeGuards() []rule {
	return []rule{
		guard("force-push", pushes(forcePush),
			"Force pushes are not allowed. Add new commits and push those, or push to a new branch."),
		guard("default-branch", pushes(defaultBranch),
			"Pushing to the default branch is not allowed. Push to another one, as in `git push -u origin HEAD:my-change`."),
		guard("unknown-branch", pushes(unknownBranch),
			"drover cannot tell which branch this pushes to. Write out the remote and the branch, as in `git push origin my-change`."),
		guard("unknown-delete", onFile(deletesUnknown),
			"drover cannot tell what this deletes recursively. Write out the path, or start it with a known folder, as in `./build/$name`."),
		guard("recursive-delete", onFile(deletesOutside),
			"Recursive deletes are allowed only inside the session's directory, and of what you made with mktemp. "+
				"Leave this in place, and say in your answer that it should go."),
		guard("git-history", onFile(deletesHistory),
			"This would delete or move .git, or the history in it. Leave .git out, as with `find -not -path './.git/*'`, and change "+
				"the repository through git. For a copy without history, use `git archive`, or clone into a folder from mktemp."),
	}
}

func secretGuards() []rule {
	return []rule{
		guard("credentials", onFile((*judge).exposesCredentials),
			"This reaches a file that holds credentials. Let the tool that needs them find them itself, "+
				"or name only the other files or subfolders that you need."),
		guard("drover-state", (*judge).entersState,
			"This reaches drover's own state or configuration, which is closed to agents. "+
				"Name only the files or subfolders of the project that you need."),
	}
}

func outsideGuard() rule {
	return guard("outside-edit", onFile(changesOutside),
		"Files may be changed only inside the session's directory and in temp folders. "+
			"Work there, or say in your answer what has to change elsewhere.")
}

func (j *judge) isHarmless(a *act) bool {
	switch {
	case a.passive(), a.file != nil && a.file.access >= writes, strings.HasPrefix(j.call.Name, "mcp__"):
		return false
	case a.redirect:
		return !isSocket(a.file.path)
	case a.command != nil:
		return a.command.inert
	}
	switch j.call.Kind {
	case drover.ToolRead, drover.ToolSearch:
		return true
	case drover.ToolExecute: // A line in which all is passive.
		return j.call.Command != ""
	default:
		return isBookkeeping(j.call.Name)
	}
}

// isBookkeeping knows the tools with which agents plan, delegate and answer. What
// a subagent then does is judged call by call.
func isBookkeeping(name string) bool {
	return slices.Contains(known.All(func(a known.Agent) string { return a.Bookkeeping }), name)
}
