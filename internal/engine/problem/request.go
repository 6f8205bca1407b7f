package problem

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/rules/placement"
	"github.com/drover-sh/drover/internal/rules/rejection"
	"github.com/drover-sh/drover/internal/sys/git"
	"github.com/drover-sh/drover/internal/sys/text"
)

const (
	maxIDLength = 128
	// MaxNameLength is that of a session, a schedule or a token's holder, in characters.
	MaxNameLength   = 64
	maxVerifyBytes  = 8 << 10
	maxPredecessors = 100
)

// WithRequest checks all of a request that needs no look at the store or the disk.
func WithRequest(request drover.Request) error {
	switch dir := cmp.Or(request.Dir, request.Caller.Dir); {
	case len(request.Prompt) > drover.MaxPromptBytes:
		return PromptTooLarge()
	case dir != "" && !filepath.IsAbs(dir):
		return invalid("The dir %q is relative, and the daemon cannot know to what; give an absolute path.", dir)
	case strings.HasPrefix(request.Model, "-") || request.Model != text.Line(request.Model, maxIDLength):
		return invalid("%.140q is not the name of a model; check --model.", request.Model)
	case len(request.Verify) > maxVerifyBytes || strings.ContainsRune(request.Verify, 0):
		return invalid("The verify command is longer than %d KiB or holds a NUL; put it in a script, and name that.", maxVerifyBytes>>10)
	case request.Verify != "" && strings.TrimSpace(request.Verify) == "":
		return invalid("The verify command is blank, so it could never fail; give one, or leave it out.")
	case request.Session != "" && !isWord(request.Session, MaxNameLength, namePunctuation):
		return WithName("session", request.Session)
	case (request.Batch.ID != "" || !request.Batch.Budget.IsZero()) && !isWord(request.Batch.ID, maxIDLength, idPunctuation):
		return invalid("The batch's id %.140q is not valid; give all its requests the same one, in the form of a message's id.", request.Batch.ID)
	case !isWord(string(request.ID), maxIDLength, idPunctuation):
		return invalid("The id %.140q is not valid; use up to %d letters, digits and . _ : @ + -, starting with a letter or digit.", request.ID, maxIDLength)
	}
	return cmp.Or(WithIfBusy(request.IfBusy), WithMechanism(request.Sandbox), Invalid(placement.CheckLabels(request.Labels)),
		WithRepo(request), withTerms(request), withOrder(request))
}

// PromptTooLarge is the answer to a prompt past [drover.MaxPromptBytes].
func PromptTooLarge() error {
	return New(drover.ProblemTooLarge, "The prompt is larger than %d MiB; put the bulk in a file, and name that in the prompt.", drover.MaxPromptBytes>>20)
}

// Ids and names appear in URLs and in commands that people paste, so they hold
// nothing that either would read as syntax.
const namePunctuation, idPunctuation = "._-", "._:@+-"

// WithName checks the name of a kind of thing, such as a session.
func WithName(kind, name string) error {
	if !isWord(name, MaxNameLength, namePunctuation) {
		return invalid("The %s name %.80q is not valid; use up to %d letters, digits and . _ -, starting with a letter or digit.", kind, name, MaxNameLength)
	}
	return nil
}

func isWord(s string, maxLength int, punctuation string) bool {
	for i, r := range s {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) && (i == 0 || !unicode.IsMark(r) && !strings.ContainsRune(punctuation, r)) {
			return false
		}
	}
	return s != "" && utf8.RuneCountInString(s) <= maxLength
}

// WithIfBusy checks a policy for a busy session.
func WithIfBusy(policy drover.IfBusy) error {
	switch policy {
	case drover.IfBusyQueue, drover.IfBusyFollowUp, drover.IfBusyInterrupt, drover.IfBusyDrop:
		return nil
	}
	return invalid("%q is not a policy for a busy session; use queue, follow-up, interrupt or drop.", policy)
}

// WithMechanism checks the name of a sandbox, which may be empty.
func WithMechanism(asked drover.Sandbox) error {
	if asked == "" || slices.Contains(config.Mechanisms(), asked) {
		return nil
	}
	return invalid("%.40q is not a sandbox; use auto, namespaces, landlock, seatbelt or none.", asked)
}

// WithRepo checks --repo and the options that go with it.
func WithRepo(request drover.Request) error {
	switch {
	case request.Repo == "" && request.Ref != "":
		return invalid("A ref is one of a repository; add --repo URL, or leave out --ref.")
	case request.Repo == "":
		return nil
	case request.Dir != "":
		return invalid("With --repo the host chooses the folder; leave out -C.")
	case request.Base != "":
		return invalid("With --repo the starting point is --ref; use that in place of --base.")
	case request.NoWorktree:
		return invalid("With --repo a session always has a worktree; leave out --worktree=false.")
	}
	return Invalid(git.CheckSource(request.Repo, request.Ref))
}

// withTerms checks what makes a session a task, and how that lands.
func withTerms(request drover.Request) error {
	switch {
	case request.Worktree && request.NoWorktree, request.Review && request.NoReview:
		return invalid("The request turns the worktree or the review both on and off; set only one of the two.")
	case request.NoWorktree && (request.Base != "" || request.Land != "" || request.Strategy != ""):
		return invalid("Only a task has a base and a way to land, and a task needs a worktree; leave out --worktree=false, or --base, --land and --strategy.")
	case request.Delegate < 0 || request.Delegate > drover.MaxSubtasks:
		return invalid("A task can have up to %d subtasks, not %d; check --delegate.", drover.MaxSubtasks, request.Delegate)
	case request.Delegate > 0 && (request.NoWorktree || request.Repo != ""):
		return invalid("Subtasks land on the branch of a task in your own checkout; leave out --worktree=false and --repo, or --delegate.")
	}
	return Invalid(cmp.Or(config.CheckLand(cmp.Or(request.Land, drover.LandManual)),
		config.CheckStrategy(cmp.Or(request.Strategy, drover.StrategySquash)), config.CheckBase(request.Base)))
}

func withOrder(request drover.Request) error {
	switch refs := request.Predecessors(); {
	case len(refs)+len(request.AfterTasks) > maxPredecessors:
		return invalid("A message can come after at most %d others; name only the last of each chain.", maxPredecessors)
	case slices.Contains(refs, request.ID):
		return invalid("Message %s cannot come after itself, since that is a cycle; give --after the id of an earlier message.", request.ID)
	case len(refs)+len(request.AfterTasks) > 0 && request.IfBusy == drover.IfBusyInterrupt:
		return invalid("A message that interrupts goes ahead of earlier ones, so with --after it could close a cycle; leave one of the two out.")
	}
	return nil
}

// NoPredecessor is for an --after that names no message.
func NoPredecessor(ref drover.MessageID) error {
	return invalid("No message has the id %q, and no task has that name; --after names one that was sent earlier, which also rules out a cycle.", ref)
}

// PastDeadline is for a new message that would be halted at once.
func PastDeadline(deadline time.Time) error {
	return invalid("The deadline %s is in the past; give a later one.", deadline.Format(time.RFC3339))
}

// NoFolder is for a new session without a folder.
func NoFolder() error {
	return invalid("A new session needs a folder to work in; give its absolute path as dir.")
}

// NothingToPush is for --push in a new session without a branch.
func NothingToPush() error {
	return invalid("Only a session with a branch of its own has one to push; add --worktree or --repo, or leave out --push.")
}

// Rejected is for a message that would be rejected if it were sent.
func Rejected(cause rejection.Cause) error { return invalid("%s", rejection.Diagnosis(cause)) }

// AgentCannot says why an agent is unable to do something, such as "take part".
func AgentCannot(agent, what string, cause rejection.Cause) error {
	return invalid("Agent %s cannot %s. %s", agent, what, rejection.Diagnosis(cause))
}

// PolicyGone is for a session whose policy the config no longer has.
func PolicyGone(err error) error {
	return invalid("The session's policy is gone from the config (%v); choose one with --policy.", err)
}
