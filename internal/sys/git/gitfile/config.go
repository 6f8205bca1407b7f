package gitfile

import (
	"slices"
	"strings"
)

// A Setting is one line of a config. Its key is in lower case, and has no
// subsection: remote.url stands for the URL of any remote.
type Setting struct{ Key, Subsection, Value string }

// ParseConfig does not follow includes. It takes a line that it cannot read for a
// setting with an odd key, and reads on. go-git's parser stops at the first line that
// it dislikes, even at "[core] pager = x", which git obeys.
func ParseConfig(content string) (settings []Setting) {
	var section, subsection string
	for line := range strings.Lines(content) {
		line = strings.TrimSpace(line)
		for strings.HasPrefix(line, "[") {
			var header string
			header, line, _ = strings.Cut(line[1:], "]")
			section, subsection, _ = strings.Cut(header, " ")
			line = strings.TrimSpace(line)
		}
		if line == "" || line[0] == '#' || line[0] == ';' {
			continue
		}
		name, value, _ := strings.Cut(line, "=")
		settings = append(settings, Setting{strings.ToLower(section + "." + strings.TrimSpace(name)), subsection, strings.TrimSpace(value)})
	}
	return settings
}

// FormatOf reads a repository's format from its config.
func FormatOf(config string) Format {
	if slices.Contains(ParseConfig(config), Setting{Key: "extensions.objectformat", Value: string(SHA256)}) {
		return SHA256
	}
	return SHA1
}

// Git has too many ways to run a program for a list of them, so these are the
// sections and the keys that everyday commands write, and that name none.
var harmless = strings.Fields(`
	user author committer branch pull push fetch init color advice gc maintenance rerere rebase index extensions
	core.repositoryformatversion core.filemode core.bare core.logallrefupdates core.ignorecase core.precomposeunicode
	core.symlinks core.autocrlf core.safecrlf core.eol core.quotepath core.sparsecheckout core.sparsecheckoutcone
	core.worktree commit.gpgsign tag.gpgsign merge.ff merge.conflictstyle lfs.repositoryformatversion
	remote.url remote.pushurl remote.fetch remote.push remote.tagopt remote.promisor remote.partialclonefilter
	remote.gh-resolved submodule.url submodule.active`)

// MayRunCode reports whether git could start a program because of a setting.
func (s Setting) MayRunCode() bool {
	section, _, _ := strings.Cut(s.Key, ".")
	// A line that goes on hides the next from ParseConfig, and NAME::ADDRESS names a helper.
	if strings.HasSuffix(s.Value, `\`) || strings.Contains(s.Value, "::") {
		return true
	}
	return !slices.Contains(harmless, section) && !slices.Contains(harmless, s.Key)
}
