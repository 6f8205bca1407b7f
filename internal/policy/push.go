package policy

import (
	"cmp"
	"slices"
	"strings"

	"github.com/drover-sh/drover/internal/policy/shell"
)

// A pushRisk is the worst that a command may do to a remote.
type pushRisk int

const (
	safePush pushRisk = iota
	deletesBranch
	unknownBranch
	defaultBranch
	forcePush
)

func (j *judge) pushRisk(g gitCall, dir string) pushRisk {
	o := shell.Parse(g.args, "-o --push-option --repo --receive-pack --exec")
	switch {
	case o.Has("-n", "--dry-run", "-h", "--help") && !o.Has("--no-dry-run"):
		return safePush
	case o.Has("-f", "--force-with-lease", "--mirror"):
		return forcePush
	case o.Has("--all", "--branches"):
		return defaultBranch
	}
	p := push{repo: j.repo(dir), overrides: g.global}
	p.branch = j.branchNow(p.repo, dir)
	remote := cmp.Or(o.Value("--repo"), p.setting("branch."+p.branch+".pushremote"), p.setting("remote.pushdefault"),
		p.setting("branch."+p.branch+".remote"), "origin")
	if len(o.Operands) > 0 {
		remote = o.Operands[0]
	}
	refspecs, risk := afterFirst(o.Operands), safePush
	if o.Has("-d", "--delete", "--prune") {
		risk = deletesBranch
	}
	switch {
	case p.setting("remote."+remote+".mirror") == "true":
		return forcePush
	case len(refspecs) > 0:
	case o.Has("--tags"):
		return risk
	case remote == shell.Unknown: // It may be several words.
		return unknownBranch
	default:
		refspecs = p.settings("remote." + remote + ".push")
		if len(refspecs) == 0 && p.setting("push.default") == "matching" {
			return defaultBranch
		} else if len(refspecs) == 0 {
			refspecs = []string{p.branch}
		}
	}
	for _, refspec := range refspecs {
		risk = max(risk, p.riskOf(refspec))
	}
	return risk
}

type push struct {
	repo      Repo
	branch    string
	overrides shell.Options
}

func (p push) settings(key string) []string {
	values := slices.Clip(p.repo.Config[key])
	for _, flag := range p.overrides.Flags {
		if name, value, _ := strings.Cut(flag.Value, "="); flag.Name == "-c" && strings.EqualFold(name, key) {
			values = append(values, value)
		}
	}
	return values
}

func (p push) setting(key string) string {
	if values := p.settings(key); len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}

func (p push) riskOf(refspec string) pushRisk {
	source, target, explicit := strings.Cut(refspec, ":")
	switch {
	case strings.HasPrefix(refspec, "+"):
		return forcePush
	case refspec == ":":
		return defaultBranch
	case target == "":
		target = source
	}
	if target == "HEAD" || target == "@" {
		target = p.branch
	} else if !explicit && shell.Among(p.setting("push.default"), "upstream tracking") {
		target = cmp.Or(p.setting("branch."+target+".merge"), target)
	}
	switch target = strings.TrimPrefix(strings.TrimPrefix(target, "refs/"), "heads/"); {
	case target == "" || !shell.Known(target) && isDefault(strings.ReplaceAll(target, shell.Unknown, "*"), p.repo):
		return unknownBranch
	case isDefault(target, p.repo):
		return defaultBranch
	case explicit && source == "":
		return deletesBranch
	}
	return safePush
}

// isDefault reports whether a name or a pattern can be a default branch. It
// always counts main and master, since a clone's note of its remote's default
// may be missing, old, or changed by the agent.
func isDefault(branch string, repo Repo) bool {
	matches := func(name string) bool { return shell.Match(branch, name) }
	return matches("main") || matches("master") || slices.ContainsFunc(repo.Defaults, matches)
}
