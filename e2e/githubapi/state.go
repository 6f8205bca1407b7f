package githubapi

import (
	"fmt"
	"slices"
)

// Access is a role in the repository. The zero value is a stranger's.
type Access string

// The roles.
const (
	Read     Access = "read"
	Triage   Access = "triage"
	Write    Access = "write"
	Maintain Access = "maintain"
	Admin    Access = "admin"
)

// A User is a person or a bot. One without a login is a deleted account.
type User struct {
	// Login has no "[bot]" at its end.
	Login  string
	Access Access
	Bot    bool
}

// A Comment is a post in a thread.
type Comment struct {
	Author User
	Body   string
	// Pending is set if its review has not been submitted.
	Pending bool
	// Hidden is set for a comment on the whole pull request that was minimized.
	Hidden bool

	id int
}

// A Thread is on a line of the head's side, or on a whole file if Line is 0.
type Thread struct {
	// ID and Commit are set by the server. The thread is outdated once its line differs from that commit's.
	ID, Commit string
	File       string
	Line       int
	Resolved   bool
	// Comments are the first one and its replies.
	Comments []Comment
}

// A Review is one that was submitted.
type Review struct {
	Author              User
	Commit, Event, Body string
	// OfReply is set for the empty review that GitHub makes for each reply.
	OfReply   bool
	Dismissed bool

	id int
}

// A Merge is what GitHub says of merging, in the words of its GraphQL enums. An empty field means that nothing is in the way.
type Merge struct {
	Mergeable, State, Decision string
}

// SignIn sets whose token [Token] is. At first it is a person's with write access. An app's is a bot's.
func (s *Server) SignIn(user User) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.viewer = user
	delete(s.access, user.restLogin())
	s.meet(user)
}

// Viewer returns whose token [Token] is.
func (s *Server) Viewer() User {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.viewer
}

// Grant changes a person's access. Until then it is that of their first appearance.
func (s *Server) Grant(login string, access Access) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.access[login] = access
}

// AddThread starts a thread at the head, whether or not its line is in the diff, and returns its id.
func (p *Pull) AddThread(thread Thread) string {
	p.s.mu.Lock()
	defer p.s.mu.Unlock()
	thread.Commit = p.tip()
	return p.addThread(thread)
}

// AddReply adds a comment to a thread.
func (p *Pull) AddReply(threadID string, comment Comment) {
	p.change(threadID, func(thread *Thread) { p.s.addComment(thread, comment) })
}

// SetResolved resolves a thread or opens it again.
func (p *Pull) SetResolved(threadID string, resolved bool) {
	p.change(threadID, func(thread *Thread) { thread.Resolved = resolved })
}

// AddReview adds someone's review.
func (p *Pull) AddReview(review Review) {
	p.s.mu.Lock()
	defer p.s.mu.Unlock()
	p.addReview(review)
}

func (p *Pull) addReview(review Review) int {
	review.id = p.s.nextID()
	p.s.meet(review.Author)
	p.touch()
	p.reviews = append(p.reviews, review)
	return review.id
}

// SetMerge overrides what GitHub says of merging, unless it is zero.
func (p *Pull) SetMerge(merge Merge) {
	p.s.mu.Lock()
	defer p.s.mu.Unlock()
	p.merge = merge
}

// Threads returns every thread with its comments, oldest first.
func (p *Pull) Threads() []Thread {
	p.s.mu.Lock()
	defer p.s.mu.Unlock()
	threads := make([]Thread, len(p.threads))
	for i, thread := range p.threads {
		threads[i] = *thread
		threads[i].Comments = slices.Clone(thread.Comments)
	}
	return threads
}

// Reviews returns the reviews, oldest first, without those of replies.
func (p *Pull) Reviews() []Review {
	p.s.mu.Lock()
	defer p.s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(p.reviews), func(r Review) bool { return r.OfReply })
}

func (p *Pull) change(threadID string, change func(*Thread)) {
	p.s.mu.Lock()
	defer p.s.mu.Unlock()
	if _, thread := p.s.thread(threadID); thread != nil {
		change(thread)
		p.touch()
	} else {
		p.s.t.Errorf("the GitHub stand-in has no thread %q", threadID)
	}
}

func (p *Pull) addThread(from Thread) string {
	thread := from
	thread.ID, thread.Comments = fmt.Sprint("PRRT_", p.s.nextID()), nil
	for _, comment := range from.Comments {
		p.s.addComment(&thread, comment)
	}
	p.threads = append(p.threads, &thread)
	p.touch()
	return thread.ID
}

func (s *Server) addComment(thread *Thread, comment Comment) int {
	comment.id = s.nextID()
	s.meet(comment.Author)
	thread.Comments = append(thread.Comments, comment)
	return comment.id
}

func (s *Server) meet(user User) {
	if _, known := s.access[user.Login]; !known && !user.Bot {
		s.access[user.Login] = user.Access
	}
}

func (s *Server) writes(user User) bool {
	return !user.Bot && slices.Contains([]Access{Write, Maintain, Admin}, s.access[user.Login])
}

// nextID gives ids beyond 32 bits, as GitHub's are.
func (s *Server) nextID() int {
	s.lastID++
	return 1<<32 + s.lastID
}

func (s *Server) thread(id string) (*Pull, *Thread) {
	for _, pull := range s.pulls {
		if i := slices.IndexFunc(pull.threads, func(t *Thread) bool { return t.ID == id }); i >= 0 {
			return pull, pull.threads[i]
		}
	}
	return nil, nil
}

func (s *Server) isViewer(user User) bool {
	return user.Login == s.viewer.Login && user.Bot == s.viewer.Bot
}

// hasPendingReview reports whether the viewer has begun a review by hand, which blocks every other post.
func (p *Pull) hasPendingReview() bool {
	return slices.ContainsFunc(p.threads, func(t *Thread) bool {
		return slices.ContainsFunc(t.Comments, func(c Comment) bool { return c.Pending && p.s.isViewer(c.Author) })
	})
}
