package githubapi

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
)

// A Proposal is what a pull request is opened with.
type Proposal struct {
	// Head and Base are branches of the bare repository. Base is main by default.
	Head, Base, Title string
	Draft             bool
	// Fork moves the head branch to a new repository of someone else's.
	Fork bool
}

// A Pull is a pull request. Its ref, refs/pull/N/head, follows its branch and takes no pushes.
type Pull struct {
	Number int
	// HeadRepository is the path of the bare repository that has the head branch.
	HeadRepository string

	s                   *Server
	proposal            Proposal
	closed, forkDeleted bool
	threads             []*Thread
	reviews             []Review
	conversation        Thread
	merge               Merge
	diffs               map[string][]hunk
}

// Open opens a pull request. They are numbered from 1.
func (s *Server) Open(proposal Proposal) *Pull {
	s.mu.Lock()
	defer s.mu.Unlock()
	proposal.Base, proposal.Title = cmp.Or(proposal.Base, "main"), cmp.Or(proposal.Title, proposal.Head)
	p := &Pull{Number: len(s.pulls) + 1, HeadRepository: string(s.bare), s: s, proposal: proposal, diffs: map[string][]hunk{}}
	if proposal.Fork {
		p.fork()
	} else {
		s.must(s.bare.git("symbolic-ref", p.ref(), "refs/heads/"+proposal.Head))
	}
	s.pulls = append(s.pulls, p)
	return p
}

func (p *Pull) fork() {
	s, branch := p.s, "refs/heads/"+p.proposal.Head
	p.HeadRepository = filepath.Join(s.forks, p.headOwner())
	s.must(s.bare.git("clone", "--quiet", "--bare", ".", p.HeadRepository))
	s.must(s.bare.git("update-ref", p.ref(), branch))
	s.must(s.bare.git("update-ref", "-d", branch))

	fork := repository(p.HeadRepository)
	s.must(fork.git("config", "pull-request.branch", branch))
	follow := `#!/bin/sh
fork=$PWD base=$(git config remote.origin.url) branch=$(git config pull-request.branch)
exec git --git-dir="$base" fetch --quiet "$fork" "+$branch:` + p.ref() + `"
`
	hooks := filepath.Join(p.HeadRepository, "hooks")
	s.must("", os.MkdirAll(hooks, 0o700))
	s.must("", os.WriteFile(filepath.Join(hooks, "post-receive"), []byte(follow), 0o700))
}

// Head reads the head commit from the repository.
func (p *Pull) Head() string { return p.s.must(p.s.bare.git("rev-parse", "--verify", p.ref())) }

// IsDraft reports whether the pull request is still a draft.
func (p *Pull) IsDraft() bool {
	p.s.mu.Lock()
	defer p.s.mu.Unlock()
	return p.proposal.Draft
}

// Close closes the pull request without merging it.
func (p *Pull) Close() {
	p.s.mu.Lock()
	defer p.s.mu.Unlock()
	p.closed = true
}

// DeleteFork deletes the repository of a fork's pull request. The ref stays.
func (p *Pull) DeleteFork() {
	p.s.mu.Lock()
	defer p.s.mu.Unlock()
	p.forkDeleted = true
}

func (p *Pull) ref() string { return fmt.Sprintf("refs/pull/%d/head", p.Number) }

func (p *Pull) nodeID() string { return fmt.Sprint("PR_", p.Number) }

func (p *Pull) headOwner() string {
	if p.proposal.Fork {
		return fmt.Sprint("fork-", p.Number)
	}
	return Owner
}

func (p *Pull) base() string {
	return p.s.must(p.s.bare.git("rev-parse", "--verify", "refs/heads/"+p.proposal.Base))
}

func (s *Server) pull(owner, name string, number int) *Pull {
	if owner != Owner || name != Name || number < 1 || number > len(s.pulls) {
		return nil
	}
	return s.pulls[number-1]
}
