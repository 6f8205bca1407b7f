package githubapi

import (
	"cmp"
	"fmt"
	"slices"
)

// A Proposal is what a pull request is opened with.
type Proposal struct {
	// Head and Base are branches of the bare repository. Base is main by default.
	Head, Base, Title, Body string
	Author                  User
	Draft                   bool
	// Fork moves the head branch to a new repository of someone else's.
	Fork bool
}

// A Pull is a pull request. Its ref, refs/pull/N/head, takes no pushes. While it is open, that catches up with its
// branch whenever the server is asked.
type Pull struct {
	*Issue
	// HeadRepository is the path of the bare repository that has the head branch, and HeadOwner is whose that is.
	HeadRepository, HeadOwner string

	from               *hosted
	branch, baseBranch string
	// head and base are commits, as followBranches last saw them.
	head, base  string
	draft       bool
	mergeCommit string
	threads     []*Thread
	reviews     []Review
	merge       Merge
	diffs       map[string][]hunk
}

// Open opens a pull request.
func (s *Server) Open(proposal Proposal) *Pull {
	s.mu.Lock()
	defer s.mu.Unlock()
	from := s.hosted[Owner]
	if proposal.Fork {
		from = s.fork(fmt.Sprint("fork-", len(s.issues)+1), Name)
		s.must(s.bare.git("update-ref", "-d", "refs/heads/"+proposal.Head))
	}
	return s.addPull(from, proposal)
}

func (s *Server) addPull(from *hosted, proposal Proposal) *Pull {
	p := &Pull{
		Issue:          s.addIssue(proposal.Author, cmp.Or(proposal.Title, proposal.Head), proposal.Body),
		HeadRepository: string(from.bare), HeadOwner: from.owner, from: from,
		branch: proposal.Head, baseBranch: cmp.Or(proposal.Base, defaultBranch), draft: proposal.Draft, diffs: map[string][]hunk{},
	}
	p.pull, s.pulls = p, append(s.pulls, p)
	s.followBranches()
	return p
}

// Pulls returns the pull requests in any state, oldest first.
func (s *Server) Pulls() []*Pull {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.pulls)
}

// followBranches does what GitHub does after a push. A pull request that has lost one of its branches is closed.
func (s *Server) followBranches() {
	read := map[*hosted]map[string]string{}
	tip := func(h *hosted, branch string) string {
		if read[h] == nil {
			read[h] = s.branches(h)
		}
		return read[h][branch]
	}
	for _, p := range s.pulls {
		if p.closed {
			continue
		}
		head, base := tip(p.from, p.branch), tip(s.hosted[Owner], p.baseBranch)
		if head == "" || base == "" {
			p.closed = true
			p.touch()
			continue
		}
		if head != p.head {
			if p.from.owner != Owner {
				s.must(s.bare.git("fetch", "--quiet", p.HeadRepository, head))
			}
			s.must(s.bare.git("update-ref", fmt.Sprintf("refs/pull/%d/head", p.Number), head))
			p.touch()
		}
		p.head, p.base = head, base
	}
}

// A Snapshot is a pull request at one moment.
type Snapshot struct {
	Title, Body, Branch, Base, Head string
	Open, Draft                     bool
	// MergeCommit is set once it has been merged.
	MergeCommit string
}

// Now returns the pull request as it is.
func (p *Pull) Now() Snapshot {
	p.s.mu.Lock()
	defer p.s.mu.Unlock()
	p.s.followBranches()
	return Snapshot{p.title, p.body, p.branch, p.baseBranch, p.head, !p.closed, p.draft, p.mergeCommit}
}

// Head returns the head commit.
func (p *Pull) Head() string { return p.Now().Head }

// IsDraft reports whether the pull request is still a draft.
func (p *Pull) IsDraft() bool { return p.Now().Draft }

// DeleteFork deletes the repository of a fork's pull request. The ref stays.
func (p *Pull) DeleteFork() { p.update(func() { p.from.deleted = true }) }

func (p *Pull) nodeID() string { return fmt.Sprint("PR_", p.Number) }

// tip returns the head commit, for a caller that holds the lock.
func (p *Pull) tip() string {
	p.s.followBranches()
	return p.head
}
