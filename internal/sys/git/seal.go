package git

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"github.com/drover-sh/drover/internal/agent/known"
)

// fillSealed writes HEAD's files, less those that would steer an agent. Marks in
// the index keep the status clean, so no config is needed.
func (r *Repo) fillSealed(ctx context.Context, index *sideIndex) {
	var filters []string
	filters, index.err = r.filtersOff(ctx)
	index.config = slices.Concat(index.config, filters, []string{"core.symlinks=false"})

	index.run(ctx, "read-tree", "HEAD")
	var withheld, written, altered []string
	for _, entry := range records(index.run(ctx, "ls-files", "-z", "--stage")) {
		facts, path, _ := strings.Cut(entry, "\t")
		if steersAgents(path) {
			withheld = append(withheld, path)
			continue
		}
		written = append(written, path)
		if strings.HasPrefix(facts, symlinkMode) {
			altered = append(altered, path)
		}
	}
	index.feed(ctx, withheld, "update-index", "--skip-worktree")
	index.feed(ctx, written, "checkout-index", "--index", "--force")

	// A later git would run the filter of a file to see whether it has changed.
	attributes := records(index.feed(ctx, written, "check-attr", "filter"))
	for ; len(attributes) >= 3; attributes = attributes[3:] {
		if attributes[2] != "unspecified" {
			altered = append(altered, attributes[0])
		}
	}
	// Line ends that break the commit's own attributes look changed from the start.
	altered = append(altered, records(index.run(ctx, "ls-files", "-z", "--modified"))...)
	index.feed(ctx, altered, "update-index", "--assume-unchanged")
}

// filtersOff returns settings that disable each filter of the user's config.
func (r *Repo) filtersOff(ctx context.Context) (config []string, err error) {
	settings, err := r.settings(ctx, `^filter\..*\.`)
	for _, s := range settings {
		filter := s.name[:strings.LastIndex(s.name, ".")]
		config = append(config, filter+".clean=", filter+".smudge=", filter+".process=", filter+".required=false")
	}
	return config, err
}

// steersAgents reports whether a coding agent, or a tool that it runs, may take
// instructions, commands or settings from a path.
func steersAgents(path string) bool {
	names := strings.Split(fold(path), "/")
	for i, name := range names {
		if isAgentsName(name) || i > 0 && names[i-1] == ".github" && isCopilotsName(name) {
			return true
		}
	}
	// A file HEAD can make its folder a repository, whose config git would obey.
	return names[len(names)-1] == "head"
}

var builtInInstructions = known.All(func(a known.Agent) string { return a.Instructions })

// isAgentsName also knows the agents and editors that are not built in.
func isAgentsName(name string) bool {
	for _, own := range builtInInstructions {
		if name == own || own[0] == '.' && strings.HasPrefix(name, own) {
			return true
		}
	}
	switch name {
	case "agent.md", "agents.md", "agents.local.md", "context.md", "qwen.md", "crush.md", "warp.md", "crush.json", ".mcp.json", ".rules",
		".agent", ".agents", ".amazonq", ".amp", ".continue", ".factory", ".junie", ".kiro", ".vscode", ".zed",
		".roo", ".roomodes", ".roorules", ".env", ".envrc", ".ignore", ".rgignore", ".ripgreprc":
		return true
	}
	return slices.ContainsFunc([]string{
		".aider", ".augment", ".cline", ".copilot", ".crush", ".cursor", ".drover", ".env.",
		".goose", ".kilocode", ".qwen", ".windsurf",
	}, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

func isCopilotsName(name string) bool {
	return strings.HasPrefix(name, "copilot") ||
		slices.Contains([]string{"agents", "chatmodes", "hooks", "instructions", "mcp.json", "prompts", "skills"}, name)
}

// fold makes the names equal that a file system without letter case takes for one.
func fold(path string) string {
	return strings.Map(func(c rune) rune {
		if unicode.Is(unicode.Cf, c) {
			return -1
		}
		return unicode.ToLower(unicode.ToUpper(c))
	}, path)
}
