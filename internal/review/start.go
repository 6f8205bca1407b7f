package review

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/auth/identity"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/policy"
	"github.com/drover-sh/drover/internal/review/reviewrules"
	"github.com/drover-sh/drover/internal/rules/budget"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/sys/confine"
	"github.com/drover-sh/drover/internal/sys/git"
	"github.com/drover-sh/drover/internal/sys/text"
)

// An id names a folder, branches and sessions.
var idForm = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^` + drover.ReviewIDPrefix + `[a-z0-9]{1,12}$`) })

// Start starts a review, and returns once it is on disk. It checks all that it can of the request first,
// so that a mistake is found before any model is paid.
func (s *Service) Start(ctx context.Context, request drover.ReviewRequest) (drover.Review, error) {
	request.ID = cmp.Or(request.ID, drover.NewReviewID())
	if err := checkRequest(&request); err != nil {
		return drover.Review{}, problem.Invalid(err)
	}
	if repeat, err := s.isRepeat(ctx, request); repeat || err != nil {
		return s.viewAfter(ctx, request.ID, err)
	}
	if err := cmp.Or(s.checkScope(ctx, request, false), s.checkSandbox(ctx, request.Sandbox)); err != nil {
		return drover.Review{}, err
	}
	state, err := s.prepare(ctx, request, drover.Request{})
	if err != nil {
		return drover.Review{}, err
	}
	return s.viewAfter(ctx, request.ID, s.open(ctx, state, request.Caller, func() (bool, error) { return s.isRepeat(ctx, request) }))
}

// open stores a new review and starts its driver, unless a repeat of its request came first.
func (s *Service) open(ctx context.Context, state reviewrules.State, caller *drover.Caller, isRepeat func() (bool, error)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	repeat, err := isRepeat()
	if !repeat && err == nil {
		if err = s.keepEnv(state.ID, caller); err == nil {
			err = s.keep(ctx, state)
		}
		s.driveUnless(err != nil, state)
	}
	return err
}

func (s *Service) driveUnless(failed bool, state reviewrules.State) {
	if failed {
		s.forget(state.ID)
	} else {
		s.drive(state)
	}
}

func checkRequest(request *drover.ReviewRequest) (err error) {
	if request.Dir == "" && request.Caller != nil {
		request.Dir = request.Caller.Dir
	}
	local := request.PR == 0
	switch {
	case !idForm().MatchString(string(request.ID)):
		return errors.New("a review's id is " + drover.ReviewIDPrefix + " and up to 12 small letters and digits; leave it out to get one")
	case !filepath.IsAbs(request.Dir):
		return errors.New("a review needs the absolute path of a folder in a repository; give it as dir")
	case !local && (request.Base != "" || request.Changes != ""):
		return errors.New("a pull request has its own base and changes; leave out --base, --committed and --uncommitted")
	case local && (request.Post || request.Ready):
		return errors.New("--post and --ready are for a pull request; name one with --pr")
	case request.Changes == drover.ChangesUncommitted && request.Base != "":
		return errors.New("--uncommitted compares with HEAD; leave out either it or --base")
	case request.Rounds < 0 || request.Rounds > config.MaxRounds:
		return errors.New("--rounds must be from 1 to 50")
	case strings.ContainsRune(request.Verify, 0):
		return errors.New("the verify command holds a NUL character; remove it")
	}
	request.Budget, err = budget.Normal(request.Budget)
	return err
}

func digest(request drover.ReviewRequest) string {
	request.Caller = nil
	data, _ := json.Marshal(request) // It holds nothing that could fail.
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

func (s *Service) isRepeat(ctx context.Context, request drover.ReviewRequest) (bool, error) {
	switch stored, err := s.Store.Review(ctx, request.ID); {
	case errors.Is(err, store.ErrNotFound):
		return false, nil
	case err != nil:
		return false, problem.Store(err)
	case stored.Spec.Digest != digest(request):
		return false, problem.New(drover.ProblemConflict, "The id %s was already used for another review; leave it out to get a new one.", request.ID)
	}
	return true, nil
}

// checkScope refuses what a token may not ask of a review. A message's policy is checked as that is sent.
func (s *Service) checkScope(ctx context.Context, request drover.ReviewRequest, ofMessage bool) error {
	caller := identity.From(ctx)
	if caller.Token == "" || caller.Reach(drover.ScopeApprove).All {
		return nil
	}
	// These act outside the gate, or with the daemon's GitHub token.
	if request.Verify != "" || request.Trust || request.Post || request.Ready || request.PR > 0 && request.Fix {
		return problem.New(drover.ProblemForbidden, "A verify command, --trust and any change to a pull request need the scope approve too; review without them.")
	}
	cfg := s.Settings()
	if !ofMessage && policy.Loosens(request.Policy, cfg.Policies.Default) || budget.Loosens(request.Budget, cfg.Budgets.Review) {
		return problem.Loosens()
	}
	return nil
}

// prepare makes the first state of a review. message is the request whose work will be reviewed, or else
// zero.
func (s *Service) prepare(ctx context.Context, request drover.ReviewRequest, message drover.Request) (reviewrules.State, error) {
	after := message.ID
	cfg, err := s.Config.Load()
	if err != nil {
		return reviewrules.State{}, problem.Config(err)
	}
	if _, err := cfg.Policies.Get(request.Policy); err != nil {
		return reviewrules.State{}, problem.Invalid(err)
	}
	env := s.Env
	if request.Caller != nil && len(request.Caller.Env) > 0 {
		env = request.Caller.Env
	}

	var a aim
	var spec reviewrules.Spec
	repo, err := git.Open(ctx, request.Dir, cfg.WithoutSecrets(env), confine.New(s.Home, cfg, request.Sandbox))
	if err == nil {
		err = syncWorktree(ctx, repo)
	}
	switch {
	case err != nil:
	case after != "":
		a, err = aimAtMessage(ctx, repo, after)
	case message.Review: // These are a task's terms, with no message. Its caller names the branch.
		a.Kind = reviewrules.PendingMessage
		a.settingsAt, err = repo.Resolve(ctx, "HEAD")
	case request.PR > 0:
		a, err = s.aimAtPull(ctx, repo, request.PR, cfg, env)
	default:
		a, err = aimLocally(ctx, repo, request)
	}
	if err == nil {
		spec, err = s.specify(ctx, cfg, repo, a, request, env)
	}
	if err == nil {
		err = s.checkPlayers(spec, env, budget.Tighter(budget.Tighter(message.Budget, message.SessionBudget), message.Batch.Budget))
	}
	spec.Deadline = message.Deadline.UTC()
	spec.After, spec.Sender, spec.Digest, spec.Salt = after, senderOf(ctx), digest(request), rand.Text()
	if shown := text.Masker(s.Secrets(env)).Replace(spec.Verify); shown != spec.Verify {
		spec.MaskedVerify = shown
	}
	state := reviewrules.New(request.ID, spec, a.Target, now())
	if state.Host = s.Engine.Cluster.Host(); err == nil {
		state.Spec.Aside, err = repo.FreeName(ctx, state.AsideBranch())
	}
	return state, problem.Invalid(err)
}

func senderOf(ctx context.Context) reviewrules.Sender {
	caller := identity.From(ctx)
	return reviewrules.Sender{Actor: caller.Actor, Token: caller.Token, ExpiresAt: caller.ExpiresAt}
}

// checkSandbox says why the caller cannot have a review confined by a mechanism.
func (s *Service) checkSandbox(ctx context.Context, asked drover.Sandbox) error {
	cfg := s.Settings()
	if caller := identity.From(ctx); caller.Token != "" && !caller.Reach(drover.ScopeApprove).All {
		if err := problem.WithOtherSandbox(asked, cfg.Sandbox.Mechanism); err != nil {
			return err
		}
	}
	_, err := confine.New(s.Home, cfg, asked).Mechanism()
	return cmp.Or(problem.WithMechanism(asked), problem.Invalid(err))
}
