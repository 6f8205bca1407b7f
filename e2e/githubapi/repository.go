package githubapi

import (
	"path/filepath"
	"slices"
	"strings"
)

const defaultBranch = "main"

// Settings are the repository's. The zero value is what a new one has.
type Settings struct {
	// Forbidden are methods of merging: merge, squash or rebase.
	Forbidden            []string
	DeleteMergedBranches bool
	NoDrafts             bool
	// NoDependencies plays a server whose issues have none.
	NoDependencies bool
}

// Configure replaces the settings.
func (s *Server) Configure(settings Settings) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.settings = settings
}

// A hosted is the repository, or a fork of it. Nobody owns two.
type hosted struct {
	id          int
	owner, name string
	bare        repository
	deleted     bool
	// unready is how many more times its branches are asked for in vain, as a new fork's are.
	unready int
}

// Fork gives somebody a fork with a name.
func (s *Server) Fork(owner, name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fork(owner, name)
}

func (s *Server) fork(owner, name string) *hosted {
	fork := &hosted{id: s.nextID(), owner: owner, name: name, bare: repository(s.Path(owner))}
	s.must(s.bare.git("clone", "--quiet", "--bare", ".", string(fork.bare)))
	s.hosted[owner] = fork
	return fork
}

// Path returns where an owner's bare repository is, or will be. No protection keeps a test from pushing there.
func (s *Server) Path(owner string) string {
	if owner == Owner {
		return string(s.bare)
	}
	return filepath.Join(s.forks, owner)
}

// find returns nil for a repository that does not exist.
func (s *Server) find(owner, name string) *hosted {
	if h := s.hosted[owner]; h != nil && h.name == name && !h.deleted {
		return h
	}
	return nil
}

// branches has the commit of each.
func (s *Server) branches(h *hosted) map[string]string {
	tips := map[string]string{}
	for line := range strings.Lines(s.must(h.bare.git("for-each-ref", "--format=%(refname:strip=2) %(objectname)", "refs/heads"))) {
		branch, commit, _ := strings.Cut(strings.TrimSpace(line), " ")
		tips[branch] = commit
	}
	return tips
}

func (s *Server) cloneURL(h *hosted) string { return s.site + "/" + h.owner + "/" + h.name + ".git" }

// mayPush is for the token's user, who as an app has write access. Maintainers may push to a pull request's fork.
func (s *Server) mayPush(h *hosted) bool {
	isShared := h.owner == Owner || slices.ContainsFunc(s.pulls, func(p *Pull) bool { return p.from == h && !p.closed })
	return h.owner == s.viewer.Login || isShared && (s.viewer.Bot || s.writes(s.viewer))
}
