package engine

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/auth/identity"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/rules/admission"
	"github.com/drover-sh/drover/internal/rules/rejection"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/sys/home"
	"github.com/drover-sh/drover/internal/sys/text"
	"github.com/drover-sh/drover/internal/sys/worktree"
)

const (
	titleLength  = 80
	excerptBytes = 4 << 10
	gistBytes    = 1600
)

// A submission is a request made ready for the loop. Whatever may be slow, such
// as hashing or looking at the caller's folders, is done by then.
type submission struct {
	sending
	result
	// asked is the request before features added to it, and so what its sender answers for.
	asked, request drover.Request
	// terms are those of the request as it came, since placing it fills some in.
	terms *drover.Request
	// companions are what features commit together with the message.
	companions []*Companion
	// unplaced is set if it cannot be sent as a new message, though it may be a repeat.
	unplaced error
	message  drover.Message
	content  store.Content
	token    session.Token
	// TaskBudget is what the task's budget starts from, if the message opens a session with a worktree.
	TaskBudget drover.Budget
	// approves is where the sender may also loosen a guard.
	approves identity.Reach
	// worktree is set if the message would open a session with a worktree. Otherwise branch is the branch
	// that is checked out in its folder.
	worktree *worktree.Plan
	branch   string
	gist     string
	// inWorktree is set if its session exists and has a worktree.
	inWorktree bool
	// folderFault is set if no sandbox could protect its folder.
	folderFault error
	// counted is set once its token's rate has allowed it, since its job may run twice.
	counted bool
	// lacksRepo is set if the message asks for a worktree and its folder is missing.
	lacksRepo bool
	// contentFault is set if the content is bad, and startFault if the message
	// would open a session whose agent cannot start.
	contentFault, startFault rejection.Cause
}

func (e *Engine) prepare(ctx context.Context, request drover.Request, how sending) (*submission, error) {
	cfg, err := e.opts.Config.Load()
	// A review is running work, and keeps the last good settings.
	if err != nil && how.Origin != drover.OriginReview {
		return nil, problem.Config(err)
	}
	if request.ID == "" {
		request.ID, how.fresh = drover.NewMessageID(), true
	}
	request.IfBusy = cmp.Or(request.IfBusy, drover.IfBusyQueue)
	request.Caller = cmp.Or(request.Caller, &drover.Caller{})
	if err := problem.WithRequest(request); err != nil {
		return nil, err
	}
	if err := normalBudgets(&request.Budget, &request.SessionBudget, &request.Batch.Budget); err != nil {
		return nil, err
	}
	if _, err := cfg.Policies.Get(request.Policy); err != nil {
		return nil, problem.Invalid(err)
	}
	if err := e.Cluster.check(request); err != nil {
		return nil, err
	}
	if request.Dir != "" {
		request.Dir = home.Resolve(request.Dir)
	}
	before, err := e.findBefore(ctx, &request)
	if err != nil {
		return nil, err
	}

	asked, terms := request, Terms{Request: request, Config: cfg, Env: e.callerEnv(request.Caller), Before: before.Worktree, Head: how.Head}
	if terms.Opens = request.Session == ""; !terms.Opens {
		at, err := e.placeOf(ctx, request.Session)
		if terms.Opens, terms.InWorktree = errors.Is(err, store.ErrNotFound), at.inWorktree; err != nil && !terms.Opens {
			return nil, problem.Store(err)
		}
	}
	if err := e.fillIn(ctx, &terms, how.Origin); err != nil {
		return nil, err
	}
	request = terms.Request

	secrets := e.secretsOf(slices.Concat(terms.Env, request.Caller.Env))
	masked := withoutSecrets(request.Prompt, cmp.Or(request.Dir, request.Caller.Dir), secrets)
	sub := &submission{sending: how, asked: asked, TaskBudget: terms.TaskBudget, inWorktree: terms.InWorktree, request: request, terms: session.TermsOf(request), message: drover.Message{
		ID: request.ID, Session: request.Session, Origin: how.Origin, Review: how.Role.Review, Schedule: how.Schedule,
		Model: drover.OptionalText(request.Model), Policy: request.Policy, Budget: request.Budget,
		Title: text.Line(masked, titleLength), After: request.After, Verify: request.Verify,
	}}
	if request.Land != "" { // It is for a task that can land.
		if how.Gist != "" {
			masked = withoutSecrets(how.Gist, cmp.Or(request.Dir, request.Caller.Dir), secrets)
		}
		sub.gist = text.First(masked, gistBytes)
	}
	if how.earlier != nil {
		sub.message.RetryOf = how.earlier.ID
	}
	if !request.Deadline.IsZero() {
		sub.message.Deadline = new(request.Deadline.UTC())
	}
	sub.token, sub.approves = tokenOf(ctx), identity.From(ctx).Reach(drover.ScopeApprove)
	sub.content.Content, sub.contentFault = admission.CheckContent(request.Prompt, request.Attachments)
	sub.content.Digest = digest(request)
	if sub.unplaced = e.place(ctx, cfg, sub, before); sub.unplaced == nil {
		sub.unplaced = e.askFeatures(ctx, sub)
	}
	sub.message.Warning = strings.TrimSpace(sub.message.Warning + " " + terms.Warning)
	if IsElsewhere(sub.unplaced) {
		return nil, sub.unplaced
	}
	e.keyFiles.read(cfg, sub.message.Agent)
	sub.folderFault = e.sandbox(request.Sandbox).CheckFolder(sub.message.Dir, request.Caller.Env)
	return sub, nil
}

func digest(request drover.Request) string {
	hash := sha256.New()
	fmt.Fprintf(hash, "%d:%s", len(request.Prompt), request.Prompt)
	for _, file := range request.Attachments {
		fmt.Fprintf(hash, "%d:%s%d:%s", len(file.Name), file.Name, len(file.Data), file.Data)
	}
	return hex.EncodeToString(hash.Sum(nil))
}
