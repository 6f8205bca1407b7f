package githubapi

import (
	"fmt"
	"slices"
	"time"
)

// An Issue is also the part of a pull request that has its number, its texts and its conversation.
type Issue struct {
	Number int
	Author User

	s            *Server
	pull         *Pull
	title, body  string
	closed       bool
	labels       []string
	blockers     []*Issue
	conversation Thread
	events       []event
	// edits are the body's, as GraphQL shows them.
	edits            []object
	created, updated time.Time
}

type event struct {
	id   int
	kind string
	by   User
	at   time.Time
	// from and to are the titles of a renaming. Any other event has only to, which is its label.
	from, to string
}

// OpenIssue opens an issue. Issues and pull requests are numbered together, from 1.
func (s *Server) OpenIssue(author User, title, body string) *Issue {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.addIssue(author, title, body)
}

func (s *Server) addIssue(author User, title, body string) *Issue {
	i := &Issue{Number: len(s.issues) + 1, Author: author, s: s, title: title, body: body}
	s.meet(author)
	i.touch()
	i.created = i.updated
	s.issues = append(s.issues, i)
	return i
}

// Issue returns the issue or the pull request with a number, or nil.
func (s *Server) Issue(number int) *Issue {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.issue(number)
}

func (s *Server) issue(number int) *Issue {
	if number < 1 || number > len(s.issues) {
		return nil
	}
	return s.issues[number-1]
}

// touch gives each change a second of its own, so that no test has to wait for GitHub's coarse clock.
func (i *Issue) touch() {
	i.s.clock = i.s.clock.Add(time.Second)
	i.updated = i.s.clock
}

func (i *Issue) update(change func()) {
	i.s.mu.Lock()
	defer i.s.mu.Unlock()
	i.touch()
	change()
}

func (i *Issue) addEvent(by User, kind, from, to string) {
	i.s.meet(by)
	i.events = append(i.events, event{i.s.nextID(), kind, by, i.updated, from, to})
}

// AddComment adds a comment on the issue, or on the pull request as a whole.
func (i *Issue) AddComment(comment Comment) {
	i.update(func() { i.s.addComment(&i.conversation, comment) })
}

// Edit changes the title and the body, each unless it is empty.
func (i *Issue) Edit(by User, title, body string) {
	i.update(func() {
		i.s.meet(by)
		if title != "" {
			i.addEvent(by, "renamed", i.title, title)
			i.title = title
		}
		if body != "" {
			// The history of a body that was edited is newest first, and ends in its first version.
			if len(i.edits) == 0 {
				i.edits = []object{editObject(i.Author, i.created)}
			}
			i.body, i.edits = body, slices.Insert(i.edits, 0, editObject(by, i.updated))
		}
	})
}

// Label adds a label, if the issue lacks it.
func (i *Issue) Label(by User, label string) {
	i.update(func() {
		if !slices.Contains(i.labels, label) {
			i.labels = append(i.labels, label)
			i.addEvent(by, "labeled", "", label)
		}
	})
}

// Unlabel removes a label.
func (i *Issue) Unlabel(by User, label string) {
	i.update(func() {
		i.labels = slices.DeleteFunc(i.labels, func(has string) bool { return has == label })
		i.addEvent(by, "unlabeled", "", label)
	})
}

// BlockBy has the issue depend on another.
func (i *Issue) BlockBy(blocker *Issue) {
	i.update(func() { i.blockers = append(i.blockers, blocker) })
}

// Close closes the issue, or the pull request without merging it.
func (i *Issue) Close() {
	i.update(func() {
		i.s.followBranches()
		i.closed = true
	})
}

// IsOpen reports whether it is neither closed nor merged.
func (i *Issue) IsOpen() bool {
	i.s.mu.Lock()
	defer i.s.mu.Unlock()
	i.s.followBranches()
	return !i.closed
}

// Comments returns those on the issue, or on the pull request as a whole, oldest first.
func (i *Issue) Comments() []Comment {
	i.s.mu.Lock()
	defer i.s.mu.Unlock()
	return slices.Clone(i.conversation.Comments)
}

func (i *Issue) state() string {
	if i.closed {
		return "closed"
	}
	return "open"
}

func (i *Issue) url() string {
	kind := "issues"
	if i.pull != nil {
		kind = "pull"
	}
	return fmt.Sprintf("%s/%s/%s/%s/%d", i.s.site, Owner, Name, kind, i.Number)
}
