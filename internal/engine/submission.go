package engine

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/auth/identity"
	"github.com/drover-sh/drover/internal/review/reviewrules"
	"github.com/drover-sh/drover/internal/rules/admission"
	"github.com/drover-sh/drover/internal/rules/placement"
	"github.com/drover-sh/drover/internal/rules/rejection"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/sys/home"
	"github.com/drover-sh/drover/internal/sys/text"
	"github.com/drover-sh/drover/internal/sys/worktree"
)

const (
	titleLength    = 80
	excerptBytes   = 4 << 10
	maxVerifyBytes = 8 << 10
)

// A submission is a request made ready for the loop. Whatever may be slow, such
// as hashing or looking at the caller's folders, is done by then.
type submission struct {
	sending
	request drover.Request
	// terms are those of the request as it came, since placing it fills some in.
	terms *drover.Request
	// review is the one to open with the message, if it has an id.
	review     reviewrules.State
	reviewDone func(opened bool)
	// fresh is set if drover made the id, so that it can be no repeat.
	fresh   bool
	message drover.Message
	content store.Content
	token   session.Token
	// approves is where the sender may also loosen a guard.
	approves identity.Reach
	// worktree is set if the message would open a session with one, and branch is the
	// one in the folder of any other.
	worktree *worktree.Plan
	branch   string
	// folderFault is set if no sandbox could protect its folder.
	folderFault error
	// counted is set once its token's rate has allowed it, since its job may run twice.
	counted bool
	// lacksRepo is set if it would have one, were its folder there.
	lacksRepo bool
	// contentFault is set if the content is bad, and startFault if the message
	// would open a session whose agent cannot start.
	contentFault, startFault rejection.Cause
}

func (e *Engine) prepare(ctx context.Context, request drover.Request, how sending) (*submission, error) {
	cfg, err := e.opts.Config.Load()
	// A review is running work, and keeps the last good settings.
	if err != nil && how.origin != drover.OriginReview {
		return nil, Problem(drover.ProblemInvalidConfig, "%v", err)
	}
	fresh := request.ID == ""
	if fresh {
		request.ID = drover.NewMessageID()
	}
	request.IfBusy = cmp.Or(request.IfBusy, drover.IfBusyQueue)
	request.Caller = cmp.Or(request.Caller, &drover.Caller{})
	if err := checkRequest(request); err != nil {
		return nil, err
	}
	if err := normalBudgets(&request.Budget, &request.SessionBudget); err != nil {
		return nil, err
	}
	if _, err := cfg.Policies.Get(request.Policy); err != nil {
		return nil, Invalid(err)
	}
	// In a fleet, another host may have a mechanism that this one lacks.
	if e.opts.Fleet == nil {
		if err := e.tryMechanism(request.Sandbox); err != nil {
			return nil, err
		}
	}
	if request.Dir != "" {
		request.Dir = home.Resolve(request.Dir)
	}
	before, err := e.findBefore(ctx, &request)
	if err != nil {
		return nil, err
	}

	sub := &submission{sending: how, request: request, terms: session.TermsOf(request), fresh: fresh, message: drover.Message{
		ID: request.ID, Session: request.Session, Origin: how.origin, Review: how.role.Review, Schedule: how.schedule,
		Model: drover.OptionalText(request.Model), Policy: request.Policy, Budget: request.Budget,
		Title: withoutSecrets(request.Prompt, cmp.Or(request.Dir, request.Caller.Dir), e.callerEnv(request.Caller), titleLength), After: request.After, Verify: request.Verify,
	}}
	if how.earlier != nil {
		sub.message.RetryOf = how.earlier.ID
	}
	if !request.Deadline.IsZero() {
		sub.message.Deadline = new(request.Deadline.UTC())
	}
	sub.token, sub.approves = tokenOf(ctx), identity.From(ctx).Reach(drover.ScopeApprove)
	sub.content.Content, sub.contentFault = admission.CheckContent(request.Prompt, request.Attachments)
	sub.content.Digest = digest(request)
	if err := e.place(ctx, cfg, sub, before); err != nil {
		return sub, err
	}
	return sub, e.planReview(ctx, sub)
}

func checkRequest(request drover.Request) error {
	dir := cmp.Or(request.Dir, request.Caller.Dir)
	switch {
	case len(request.Prompt) > drover.MaxPromptBytes:
		return ErrPromptTooLarge()
	case dir != "" && !filepath.IsAbs(dir):
		return Problem(drover.ProblemInvalidRequest, "The dir %q is relative, and the daemon cannot know to what; give an absolute path.", dir)
	case strings.HasPrefix(request.Model, "-") || request.Model != text.Line(request.Model, maxIDLength):
		return Problem(drover.ProblemInvalidRequest, "%.140q is not the name of a model; check --model.", request.Model)
	case len(request.Verify) > maxVerifyBytes || strings.ContainsRune(request.Verify, 0):
		return Problem(drover.ProblemInvalidRequest, "The verify command is longer than %d KiB or holds a NUL; put it in a script, and name that.", maxVerifyBytes>>10)
	case request.Verify != "" && strings.TrimSpace(request.Verify) == "":
		return Problem(drover.ProblemInvalidRequest, "The verify command is blank, so it could never fail; give one, or leave it out.")
	case request.Session != "":
		if err := checkSessionName(request.Session); err != nil {
			return err
		}
	}
	return cmp.Or(checkID(request.ID), CheckIfBusy(request.IfBusy), CheckMechanism(request.Sandbox), Invalid(placement.CheckLabels(request.Labels)), checkRepo(request))
}

// CheckIfBusy refuses a policy that does not exist.
func CheckIfBusy(policy drover.IfBusy) error {
	switch policy {
	case drover.IfBusyQueue, drover.IfBusyFollowUp, drover.IfBusyInterrupt, drover.IfBusyDrop:
		return nil
	}
	return Problem(drover.ProblemInvalidRequest, "%q is not a policy for a busy session; use queue, follow-up, interrupt or drop.", policy)
}

// ErrPromptTooLarge is the answer to a prompt past [drover.MaxPromptBytes].
func ErrPromptTooLarge() error {
	return Problem(drover.ProblemTooLarge,
		"The prompt is larger than %d MiB; put the bulk in a file, and name that in the prompt.", drover.MaxPromptBytes>>20)
}

func digest(request drover.Request) string {
	hash := sha256.New()
	fmt.Fprintf(hash, "%d:%s", len(request.Prompt), request.Prompt)
	for _, file := range request.Attachments {
		fmt.Fprintf(hash, "%d:%s%d:%s", len(file.Name), file.Name, len(file.Data), file.Data)
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// callerEnv has no secret of drover's own, since even a look at git's status runs filters.
func (e *Engine) callerEnv(caller *drover.Caller) []string {
	env := e.opts.Env
	if caller != nil && len(caller.Env) > 0 {
		env = caller.Env
	}
	return e.config().WithoutSecrets(env)
}
