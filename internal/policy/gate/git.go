package gate

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/drover-sh/drover/internal/policy"
	"github.com/drover-sh/drover/internal/sys/pathutil"
	"github.com/drover-sh/drover/internal/sys/proc"
)

// userGitConfigs returns the config files that git reads before a repository's own.
func userGitConfigs(env []string) []string {
	get := proc.Spec{Env: env}.Getenv
	if global := get("GIT_CONFIG_GLOBAL"); global != "" {
		return []string{global}
	}
	return []string{cmp.Or(get("XDG_CONFIG_HOME"), get("HOME")+"/.config") + "/git/config", get("HOME") + "/.gitconfig"}
}

// readRepo reads git's files and never runs git, which would obey whatever the
// agent has put in them.
func readRepo(dir string, userConfigs []string) (policy.Repo, error) {
	var files gitFiles
	root, gitDir := files.find(dir)
	if root == "" {
		return policy.Repo{}, files.err
	}
	repo := policy.Repo{Root: root, Branch: files.branch(gitDir+"/HEAD", "refs/heads/"), Config: map[string][]string{}}
	common := pathutil.From(gitDir, files.read(gitDir+"/commondir"))
	// The config of one of drover's worktrees includes drover.config, which has the person's settings.
	for _, path := range slices.Concat(userConfigs, []string{common + "/drover.config", common + "/config", gitDir + "/config.worktree"}) {
		parseGitConfig(files.read(path), repo.Config)
	}
	for key, urls := range repo.Config {
		remote, isRemote := strings.CutPrefix(key, "remote.")
		if remote, isURL := strings.CutSuffix(remote, ".url"); isRemote && isURL {
			refs := "refs/remotes/" + remote + "/"
			branch := files.branch(common+"/"+refs+"HEAD", refs)
			if url := strings.TrimPrefix(urls[0], "file://"); branch == "" && !strings.Contains(url, ":") {
				branch = files.branch(pathutil.From(root, url)+"/HEAD", "refs/heads/")
			}
			if branch != "" && branch != "HEAD" {
				repo.Defaults = append(repo.Defaults, branch)
			}
		}
	}
	if len(repo.Defaults) == 0 {
		repo.Defaults = repo.Config["init.defaultbranch"]
	}
	return repo, files.err
}

// Branch returns the branch that is checked out around dir: "HEAD" if there is
// none, and "" outside a repository or if it cannot be told. It starts no process.
func Branch(dir string) string {
	var files gitFiles
	if _, gitDir := files.find(dir); gitDir != "" {
		return files.branch(gitDir+"/HEAD", "refs/heads/")
	}
	return ""
}

// gitFiles reads files, and keeps the first error.
type gitFiles struct{ err error }

func (g *gitFiles) find(dir string) (root, gitDir string) {
	for ; ; dir = filepath.Dir(dir) {
		gitDir = filepath.Join(dir, ".git")
		if linked, ok := strings.CutPrefix(g.read(gitDir), "gitdir: "); ok {
			gitDir = pathutil.From(dir, linked)
		}
		if g.read(gitDir+"/HEAD") != "" {
			return dir, gitDir
		}
		if dir == filepath.Dir(dir) {
			return "", ""
		}
	}
}

// branch returns what a symbolic ref points to, as in [policy.Repo.Branch].
func (g *gitFiles) branch(path, prefix string) string {
	content := g.read(path)
	switch name, ok := strings.CutPrefix(content, "ref: "+prefix); {
	case content == "", name == ".invalid": // The reftable format leaves this stub.
		return ""
	case ok:
		return name
	}
	return "HEAD"
}

const maxGitFile = 1 << 20

// read returns "" for all but a regular file, and does not wait on a pipe.
func (g *gitFiles) read(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		g.err = cmp.Or(g.err, unlessAbsent(err))
		return ""
	}
	var content []byte
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err == nil {
		defer file.Close()
		content, err = io.ReadAll(io.LimitReader(file, maxGitFile))
	}
	g.err = cmp.Or(g.err, unlessAbsent(err))
	return strings.TrimSpace(string(content))
}

// parseGitConfig reads the one-line settings that git itself writes.
func parseGitConfig(content string, into map[string][]string) {
	section := ""
	for line := range strings.Lines(content) {
		line = strings.TrimSpace(line)
		if header, ok := strings.CutPrefix(line, "["); ok {
			header, line, _ = strings.Cut(header, "]")
			name, sub, hasSub := strings.Cut(header, " ")
			if section = strings.ToLower(name) + "."; hasSub {
				section += strings.Trim(sub, `" `) + "."
			}
		}
		if comment := strings.IndexAny(line, "#;"); comment >= 0 {
			line = line[:comment]
		}
		name, value, hasValue := strings.Cut(line, "=")
		if !hasValue {
			value = "true"
		}
		if name = strings.TrimSpace(name); name != "" {
			key := section + strings.ToLower(name)
			into[key] = append(into[key], strings.Trim(value, "\" \t"))
		}
	}
}
