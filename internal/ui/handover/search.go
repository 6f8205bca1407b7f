package handover

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/agent/launch"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/rules/rejection"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/sys/home"
	"github.com/drover-sh/drover/internal/sys/text"
)

const (
	maxFound    = 20
	titleLength = 80
)

// A shelf is the archive of one configured agent.
type shelf struct {
	agent.Archive
	agent, loginDir string
}

// A find is a conversation with where it is kept.
type find struct {
	drover.Conversation
	shelf shelf
	path  string
}

// Search returns the latest conversations that match.
func (s *Service) Search(ctx context.Context, query drover.ConversationQuery) ([]drover.Conversation, error) {
	finds, err := s.search(ctx, query)
	conversations := make([]drover.Conversation, len(finds))
	for i, f := range finds {
		conversations[i] = f.Conversation
	}
	return conversations, err
}

func (s *Service) search(ctx context.Context, query drover.ConversationQuery) ([]find, error) {
	if err := checkDir(query.Dir); err != nil {
		return nil, err
	}
	shelves, err := s.shelves(query.Agent, cmp.Or(query.Caller, &drover.Caller{}))
	if err != nil {
		return nil, err
	}
	wanted := anyDir
	if query.Dir != "" {
		resolved := home.Resolve(query.Dir)
		wanted = func(dir string) bool { return home.Resolve(dir) == resolved }
	}
	var finds []find
	for _, f := range latestFirst(shelves, strings.ToLower(query.Prefix)) {
		if len(finds) == maxFound || ctx.Err() != nil {
			break
		}
		opening, ok := f.shelf.Opening(f.path, wanted)
		if !ok || opening.ByDrover && query.Prefix == "" {
			continue
		}
		owner, err := s.owner(ctx, f.ID)
		if err != nil {
			return nil, err
		}
		f.Dir, f.Title, f.Session = opening.Dir, text.Line(opening.Prompt, titleLength), drover.OptionalText(owner)
		if holder, held := f.shelf.Holder(f.ID); held {
			f.Holder = drover.OptionalText(holder.String())
		}
		finds = append(finds, f)
	}
	return finds, ctx.Err()
}

// latestFirst reads no transcript. One that is on several shelves is on the first.
func latestFirst(shelves []shelf, prefix string) (finds []find) {
	seen := map[string]bool{}
	for _, shelf := range shelves {
		for id, path := range shelf.Transcripts() {
			if seen[id] || !strings.HasPrefix(id, prefix) {
				continue
			}
			if info, err := os.Stat(path); err == nil {
				seen[id] = true
				finds = append(finds, find{drover.Conversation{ID: id, Agent: shelf.agent, UpdatedAt: info.ModTime().UTC()}, shelf, path})
			}
		}
	}
	slices.SortFunc(finds, func(a, b find) int { return cmp.Or(b.UpdatedAt.Compare(a.UpdatedAt), cmp.Compare(a.ID, b.ID)) })
	return finds
}

// shelves returns the named agent's, or else those of all that could start,
// with the default agent's first.
func (s *Service) shelves(name string, caller *drover.Caller) ([]shelf, error) {
	cfg, err := s.Config.Load()
	if err != nil {
		return nil, problem.Config(err)
	}
	dir, env := cmp.Or(caller.Dir, "/"), caller.Env
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		dir = "/" // It may be a folder of another machine.
	}
	if len(env) == 0 {
		env = s.Env
	}
	names := []string{name}
	if name == "" {
		first := launch.DefaultAgent(cfg, dir, env)
		names = append([]string{first}, slices.DeleteFunc(cfg.AgentNames(), func(name string) bool { return name == first })...)
	}
	var shelves []shelf
	for _, candidate := range names {
		if shelf, err := shelfOf(cfg, candidate, dir, env); err == nil {
			shelves = append(shelves, shelf)
		} else if name != "" {
			return nil, problem.Invalid(err)
		}
	}
	if len(shelves) == 0 {
		return nil, problem.New(drover.ProblemInvalidRequest, "Neither Claude Code nor Codex can start here; `drover doctor` says why.")
	}
	return shelves, nil
}

func shelfOf(cfg config.Config, name, dir string, env []string) (shelf, error) {
	configured, err := cfg.Agent(name)
	if err != nil {
		return shelf{}, err
	}
	if configured.Kind == config.KindACP {
		return shelf{}, errors.New("drover cannot read the conversations of agent " + name + "; only those of Claude Code and Codex can be adopted")
	}
	plan, cause := adapters().Plan(cfg, name, dir, env)
	if cause.Kind != "" {
		return shelf{}, errors.New(rejection.Diagnosis(cause))
	}
	archive := adapters().Archive(configured.Kind, plan.ArchiveFolder())
	if archive == nil {
		return shelf{}, errors.New("nothing says where agent " + name + " keeps its conversations; set HOME")
	}
	return shelf{archive, name, plan.LoginDir()}, nil
}

// owner names the session that has a conversation, or returns "".
func (s *Service) owner(ctx context.Context, conversation string) (string, error) {
	stored, err := s.Store.SessionOn(ctx, conversation)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return "", problem.Store(err)
	}
	return stored.Name, nil
}

func checkDir(dir string) error {
	if dir != "" && !filepath.IsAbs(dir) {
		return problem.New(drover.ProblemInvalidRequest, "The dir %q is relative, and the daemon cannot know to what; give an absolute path.", dir)
	}
	return nil
}
