package web

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent/launch"
	"github.com/drover-sh/drover/internal/auth/identity"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/rules/budget"
	"github.com/drover-sh/drover/internal/sys/git"
	"github.com/drover-sh/drover/internal/task"
)

// giveContent is the form for a new task or a new schedule.
type giveContent struct {
	Schedule bool
	// Repositories are those in which drover has had work, with the latest first.
	Repositories []string
	// Dir is the one that was asked for. Fault says why no task can start there.
	Dir, Fault string
	Terms      task.Defaults
	// Agents has the default first.
	Agents []string
}

func (c giveContent) Title() string {
	if c.Schedule {
		return "New schedule"
	}
	return "New task"
}

// MaxCost is empty if the settings give a task no total.
func (c giveContent) MaxCost() string {
	if c.Terms.Budget.CostMicroUSD == 0 {
		return ""
	}
	return budget.Limit{Measure: budget.Cost, Amount: c.Terms.Budget.CostMicroUSD}.Text()
}

type landChoice struct {
	Land  drover.Land
	Label string
}

// Lands has the ways of landing that could work.
func (c giveContent) Lands() []landChoice {
	all := []landChoice{
		{drover.LandManual, "Wait for me"},
		{drover.LandMerge, "Land it"},
		{drover.LandPull, "Open a pull request"},
		{drover.LandPullMerge, "Open a pull request, and merge it"},
	}
	return slices.DeleteFunc(all, func(l landChoice) bool { return l.Land.ByPull() && !c.Terms.HasForge })
}

func (s *Service) give(r *http.Request) (page, error) {
	c, section := giveContent{Schedule: strings.HasPrefix(r.URL.Path, "/schedules/")}, "tasks"
	if c.Schedule {
		section = "schedules"
	}
	return page{template: "give", section: section, still: true, load: func(ctx context.Context) (_ content, err error) {
		if c.Repositories, err = s.repositories(ctx); err != nil {
			return nil, err
		}
		if c.Dir = strings.TrimSpace(r.URL.Query().Get("dir")); c.Dir == "" && len(c.Repositories) > 0 {
			c.Dir = c.Repositories[0]
		} else if c.Dir == "" {
			return c, nil
		}
		if c.Terms, err = s.defaults(ctx, c.Dir); err != nil {
			c.Fault = noticeOf(err).Text
			return c, nil
		}
		usual := launch.DefaultAgent(s.Settings(), c.Terms.Root, s.Env)
		if c.Agents = s.agentsIn(c.Terms.Root); len(c.Agents) == 0 {
			c.Fault = "The daemon finds no agent that it could start; see `drover doctor`."
		} else if i := slices.Index(c.Agents, usual); i > 0 {
			c.Agents = slices.Insert(slices.Delete(c.Agents, i, i+1), 0, usual)
		}
		return c, nil
	}}, nil
}

func (s *Service) defaults(ctx context.Context, dir string) (task.Defaults, error) {
	if !filepath.IsAbs(dir) {
		return task.Defaults{}, problem.New(drover.ProblemInvalidRequest, "%.200q is not a whole path; give one that begins with /.", dir)
	}
	return s.Tasks.Defaults(ctx, dir)
}

func (s *Service) repositories(ctx context.Context) (roots []string, err error) {
	status, statusErr := s.Engine.Status(ctx, false, identity.Reach{All: true})
	schedules, schedulesErr := s.Schedules.List(ctx)
	slices.SortStableFunc(status.Sessions, func(a, b drover.Session) int { return b.CreatedAt.Compare(a.CreatedAt) })
	var dirs []string
	for _, session := range status.Sessions {
		if tree := session.Worktree; tree == nil && session.Review == "" {
			dirs = append(dirs, session.Dir)
		} else if tree != nil && tree.Repo == "" {
			dirs = append(dirs, tree.From)
		}
	}
	for _, schedule := range schedules {
		dirs = append(dirs, schedule.Dir)
	}
	for _, dir := range dirs {
		if root, found := git.FindRoot(dir); found && filepath.IsAbs(dir) && !slices.Contains(roots, root) {
			roots = append(roots, root)
		}
	}
	return roots, cmp.Or(statusErr, schedulesErr)
}

// requestOf leaves a term to the settings where the form still has theirs. A schedule then follows later changes to them.
func (s *Service) requestOf(ctx context.Context, form url.Values) (request drover.Request, err error) {
	terms, err := s.defaults(ctx, form.Get("dir"))
	if err != nil {
		return request, err
	}
	review := form.Has("review")
	request = drover.Request{Dir: terms.Root, Agent: form.Get("agent"), Worktree: true, Review: review && !terms.Review, NoReview: !review && terms.Review}
	if verify := strings.TrimSpace(typed(form, "verify")); verify != strings.TrimSpace(terms.Verify) {
		request.Verify = verify
	}
	if land := drover.Land(form.Get("land")); land != terms.Land {
		request.Land = land
	}
	if cost := strings.TrimSpace(form.Get(string(budget.Cost))); cost != "" && cost != (giveContent{Terms: terms}).MaxCost() {
		if request.Budget, err = typedLimit(form, budget.Limit{Measure: budget.Cost}); err != nil {
			return request, err
		}
	}
	request.Prompt, err = promptOf(form)
	return request, err
}

func (s *Service) startTask(ctx context.Context, _ string, form url.Values) (string, error) {
	request, err := s.requestOf(ctx, form)
	if err != nil {
		return "", err
	}
	request.ID, request.Session = idOf(form), strings.TrimSpace(form.Get("name"))
	// A name that is in use would make this a follow-up. A repeat of the form finds its own task.
	if taken, err := s.Engine.Session(ctx, request.Session); err == nil && !slices.ContainsFunc(taken.Messages, func(m drover.Message) bool { return m.ID == request.ID }) {
		return "", problem.New(drover.ProblemConflict, "There is already a session %s; choose another name, or leave it empty.", request.Session)
	}
	message, err := s.Engine.Send(ctx, request)
	if _, err := admitted(message, err); err != nil {
		return "", err
	}
	return strings.TrimSpace(fmt.Sprintf("Started task %s. %s", message.Session, message.Warning)), nil
}

func (s *Service) addSchedule(ctx context.Context, _ string, form url.Values) (string, error) {
	request, err := s.requestOf(ctx, form)
	if err != nil {
		return "", err
	}
	asked := drover.ScheduleRequest{Name: strings.TrimSpace(form.Get("name")), Zone: strings.TrimSpace(form.Get("zone")), Request: request}
	if timing := map[string]*string{"cron": &asked.Cron, "every": &asked.Every, "at": &asked.At}[form.Get("timing")]; timing != nil {
		*timing = strings.TrimSpace(form.Get("when"))
	}
	_, err = s.Schedules.Add(ctx, asked)
	return "Added schedule " + asked.Name + ".", err
}
