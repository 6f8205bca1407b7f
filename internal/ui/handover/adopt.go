package handover

import (
	"cmp"
	"context"
	"os"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/engine"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/sys/home"
)

// Adopt opens a session on a conversation. A repeat returns that session.
func (s *Service) Adopt(ctx context.Context, name string, request drover.AdoptRequest) (drover.Session, error) {
	if err := checkDir(request.Dir); err != nil {
		return drover.Session{}, err
	}
	s.giving.Lock()
	defer s.giving.Unlock()
	finds, err := s.search(ctx, drover.ConversationQuery{Agent: request.Agent, Prefix: request.Conversation, Caller: request.Caller})
	if err != nil {
		return drover.Session{}, err
	}
	found, err := theOnly(request.Conversation, finds)
	if err == nil && string(found.Session) != name {
		err = s.adopt(ctx, name, found, cmp.Or(request.Dir, found.Dir))
	}
	if err != nil {
		return drover.Session{}, err
	}
	return s.Engine.Session(ctx, name)
}

func theOnly(prefix string, finds []find) (find, error) {
	switch len(finds) {
	case 0:
		return find{}, problem.New(drover.ProblemNotFound,
			"No conversation with a prompt has the id %.80q; `drover adopt --all` lists them, and -a names another agent's login.", prefix)
	case 1:
		return finds[0], nil
	}
	return find{}, problem.New(drover.ProblemConflict,
		"Several conversations start with %q, such as %s and %s; give more of it.", prefix, finds[0].ID, finds[1].ID)
}

func (s *Service) adopt(ctx context.Context, name string, found find, dir string) error {
	if found.Session != "" {
		return problem.New(drover.ProblemConflict,
			"Session %s has conversation %s already; use `drover send -s %[1]s`, or `drover attach %[1]s`.", found.Session, found.ID)
	}
	if holder, held := found.shelf.Holder(found.ID); held {
		return problem.New(drover.ProblemConflict,
			"%s has conversation %s open; %s, and try again or add --wait.", holder, found.ID, holder.Advice)
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return problem.New(drover.ProblemInvalidRequest, "There is no folder %s for the conversation to go on in; name another with -C.", dir)
	}
	dir = home.Resolve(dir)
	return s.Engine.Update(ctx, func(tx *engine.Tx) error {
		return tx.Open(name, found.Agent, dir, session.Adopt{Conversation: found.ID, LoginDir: found.shelf.loginDir})
	})
}
