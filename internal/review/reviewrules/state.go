// Package reviewrules is the state machine of a review, and does no I/O. In each round, reviewers report
// problems, their reports are clustered by root cause, a judge decides which to act on, and a fixer's
// commits are verified and landed. Code runs that loop, and models only review, judge and fix.
//
// [State.Due] lists what must be done now, and [Step] takes in a result. What is due follows from the
// state alone, and all of it is safe to do twice. So after a restart, the daemon just calls Due again.
//
// The JSON form of [State] is what the store keeps. Fields may be added, but not
// renamed or given another meaning.
package reviewrules

import (
	"cmp"
	"time"

	"github.com/drover-sh/drover/internal/forge"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/review/prompt"
	"github.com/drover-sh/drover/internal/rules/budget"
)

// State is everything that the rules know of a review. Copies of a State share its slices, so a step
// replaces those and never writes through them.
type State struct {
	ID        drover.ReviewID `json:"id"`
	Spec      Spec            `json:"spec"`
	Target    Target          `json:"target"`
	CreatedAt time.Time       `json:"createdAt"`
	// Host runs the review in a fleet. It is stored outside the JSON record.
	Host string `json:"-"`

	Phase Phase `json:"phase"`
	Round Round `json:"round"`
	// Ending is set from when the verdict is known. It is public once the phase is Over.
	Ending  Ending     `json:"ending,omitzero"`
	EndedAt *time.Time `json:"endedAt,omitempty"`

	Findings []Finding `json:"findings,omitempty"`
	Threads  int       `json:"threads,omitempty"`
	// Judged counts the rounds that were not void.
	Judged int `json:"judged,omitempty"`
	// ToldSize is set once the review has halted because a round needs too many reviewers. Resuming it
	// accepts that size.
	ToldSize bool `json:"toldSize,omitempty"`
	// Head is the latest commit that was reviewed or landed.
	Head string `json:"head,omitempty"`
	// VerifiedAt is the last commit at which the verify command passed in a fresh checkout.
	VerifiedAt string `json:"verifiedAt,omitempty"`
	// SetAside is set once fixes have gone to [State.AsideBranch], which is the target from then on. It is
	// the snapshot or the detached commit that those fixes start from.
	SetAside string `json:"setAside,omitempty"`
	// Replaced has each version of a file that a landed fix replaced. A later fix that brings one back is
	// refused.
	Replaced []Blob `json:"replaced,omitempty"`
	// Kept is a branch with fixes that were never landed.
	Kept string `json:"kept,omitempty"`
	// Narrow makes the workers run one at a time, because the message under review left too little budget
	// for more.
	Narrow bool `json:"narrow,omitempty"`
	// Next is the review that took this one's place, since its message was sent again.
	Next drover.ReviewID `json:"next,omitempty"`
	// LeftOut is the work that the reviewers are not shown.
	LeftOut []drover.LeftOut `json:"leftOut,omitempty"`

	Pull *drover.PullRequest `json:"pull,omitempty"`
	// History has the earlier rounds, and Past has their workers.
	History []drover.ReviewRound `json:"history,omitempty"`
	Past    []drover.Worker      `json:"past,omitempty"`
	Log     []drover.ReviewStep  `json:"log,omitempty"`
}

// A Spec is what was asked for, with the settings as they were at the start.
type Spec struct {
	// Dir is the root of the person's work tree.
	Dir    string `json:"dir"`
	Sender Sender `json:"sender"`
	// Digest is a hash of the request. It tells a repeat of that request from another request with the
	// same id.
	Digest string `json:"digest,omitempty"`
	// Salt keeps others from predicting the ids of the review's messages.
	Salt string `json:"salt,omitempty"`
	// After is the message whose work is to be reviewed.
	After drover.MessageID `json:"after,omitempty"`
	// Task names the session whose branch is reviewed, if that has a worktree.
	Task string `json:"task,omitempty"`
	// Shares name the budgets of that session's task and batch, which the workers spend from too.
	Shares budget.Shares `json:"shares,omitzero"`
	// Aside is the name of [State.AsideBranch]. It is empty in reviews that an older drover stored.
	Aside string `json:"aside,omitempty"`

	Fix           bool          `json:"fix,omitempty"`
	Post          bool          `json:"post,omitempty"`
	Ready         bool          `json:"ready,omitempty"`
	Rounds        int           `json:"rounds"`
	Verify        string        `json:"verify,omitempty"`
	VerifyTimeout time.Duration `json:"verifyTimeout,omitempty"`
	Budget        drover.Budget `json:"budget,omitzero"`

	// Deadline is the deadline of the message whose work is reviewed.
	Deadline time.Time `json:"deadline,omitzero"`
	// Angles are chosen anew for each round if empty.
	Angles    []string          `json:"angles,omitempty"`
	Reviewers map[string]Player `json:"reviewers,omitempty"`
	Judge     Player            `json:"judge"`
	Fixer     Player            `json:"fixer"`
	Policy    string            `json:"policy,omitempty"`
	Prompts   prompt.Set        `json:"prompts,omitempty"`
	// Sandbox is what was asked for, or "" for the config's.
	Sandbox drover.Sandbox `json:"sandbox,omitempty"`
	// MaskedVerify is Verify as it is shown, if that holds a secret.
	MaskedVerify string `json:"maskedVerify,omitempty"`
	// Bots are trusted like people with write access.
	Bots []string `json:"bots,omitempty"`
}

func (s Spec) shownVerify() string { return cmp.Or(s.MaskedVerify, s.Verify) }

// A Sender is who started or last resumed a review. The review sends its messages in their name.
type Sender struct {
	Actor     drover.Actor   `json:"actor"`
	Token     drover.TokenID `json:"token,omitempty"`
	ExpiresAt time.Time      `json:"expiresAt,omitzero"`
}

// A Player is the agent and the model that take a role.
type Player struct {
	Agent string `json:"agent"`
	Model string `json:"model,omitempty"`
}

// A Target is what is reviewed.
type Target struct {
	Kind TargetKind `json:"kind"`
	// Words describe it for people.
	Words  string `json:"words"`
	Branch string `json:"branch,omitempty"`
	// Base is a ref. The head is compared with their merge base, or with Base itself if Exact is set.
	Base  string `json:"base,omitempty"`
	Exact bool   `json:"exact,omitempty"`
	// Before is the work tree as a PendingMessage found it, on top of Base.
	Before string `json:"before,omitempty"`
	Forge  Forge  `json:"forge,omitzero"`
}

// TargetKind says where a target's head is read, and where its fixes go.
type TargetKind string

const (
	// PendingMessage is the work of a message that has yet to end. It then becomes another kind.
	PendingMessage TargetKind = "task"
	// Branch is a local branch. It is fast-forwarded to the fixes.
	Branch TargetKind = "branch"
	// Uncommitted is the changes in the person's work tree. It is never written to, so its fixes go to
	// [State.AsideBranch].
	Uncommitted TargetKind = "uncommitted"
	// Detached is a commit that is on no branch. Its fixes go to [State.AsideBranch] too.
	Detached TargetKind = "detached"
	// Pull is a pull request. The fixes are pushed to it.
	Pull TargetKind = "pull"
)

// A Forge is where a pull request is.
type Forge struct {
	forge.Place
	// Remote is the git remote, or the URL, to fetch from.
	Remote string `json:"remote"`
	Number int    `json:"number"`
}

// A Blob is one version of a file. Its ID is empty if the file is absent.
type Blob struct {
	Path string `json:"path"`
	ID   string `json:"id"`
}

// Phase is what a review is doing.
type Phase string

// The phases, in the order of a round.
const (
	Awaiting   Phase = "awaiting"
	Surveying  Phase = "surveying"
	Reviewing  Phase = "reviewing"
	Judging    Phase = "judging"
	Rereading  Phase = "rereading"
	Posting    Phase = "posting"
	Fixing     Phase = "fixing"
	Inspecting Phase = "inspecting"
	Appealing  Phase = "appealing"
	Verifying  Phase = "verifying"
	Landing    Phase = "landing"
	Settling   Phase = "settling"
	Confirming Phase = "confirming"
	Tidying    Phase = "tidying"
	Over       Phase = "over"
)

// An Ending is a verdict with its reasons.
type Ending struct {
	Verdict    drover.Verdict    `json:"verdict"`
	Detail     string            `json:"detail,omitempty"`
	StopReason drover.StopReason `json:"stopReason,omitempty"`
	// ResumeAt is set if a resume can take the review up.
	ResumeAt Phase `json:"resumeAt,omitempty"`
	// Command is set if a budget ended the review. It is the resume command that also raises that budget.
	Command string        `json:"command,omitempty"`
	Raise   *drover.Raise `json:"raise,omitempty"`
}

// A Round is the work at one head commit.
type Round struct {
	Number int    `json:"number"`
	Head   string `json:"head,omitempty"`
	Base   string `json:"base,omitempty"`
	Parts  int    `json:"parts,omitempty"`
	Jobs   []Job  `json:"jobs,omitempty"`
	// Generation counts resumes. Each starts its jobs in fresh sessions.
	Generation int `json:"generation,omitempty"`
	// Sessions lists the round's sessions that are not known to be closed.
	Sessions []string `json:"sessions,omitempty"`
	// Doom is set once a job has failed. It becomes the review's ending when the running jobs have
	// finished.
	Doom Ending `json:"doom,omitzero"`

	// Heard has the claims from a pull request's threads.
	Heard []Claim `json:"heard,omitempty"`
	// Rulings are the judge's, until they are entered in the findings.
	Rulings []Ruling `json:"rulings,omitempty"`
	Entered bool     `json:"entered,omitempty"`
	// Void is set if the head moved before they were. Repeated has the earlier threads that they were about.
	Void     bool     `json:"void,omitempty"`
	Repeated []string `json:"repeated,omitempty"`
	// Relapsed is set if a finding came back after its fix.
	Relapsed     bool `json:"relapsed,omitempty"`
	Posted       bool `json:"posted,omitempty"`
	VerifyFailed bool `json:"verifyFailed,omitempty"`
	Fix          Fix  `json:"fix,omitzero"`
}

// Open reports whether the review has work to do.
func (s State) Open() bool { return s.Phase != Over }

// Final reports whether the review has ended in a way that no resume can undo.
func (s State) Final() bool { return !s.Open() && s.Ending.ResumeAt == "" }

// Succeeding returns s as the replacement of an earlier review whose message is sent again. It also covers
// what the first attempt left, and keeps the earlier review's agents unless the work moved to another
// agent.
func (s State) Succeeding(earlier State, moved bool) State {
	if earlier.Target.Kind == PendingMessage {
		s.Target.Base, s.Target.Before = earlier.Target.Base, earlier.Target.Before
	}
	if !moved {
		s.Spec.Angles, s.Spec.Prompts = earlier.Spec.Angles, earlier.Spec.Prompts
		s.Spec.Reviewers, s.Spec.Judge, s.Spec.Fixer = earlier.Spec.Reviewers, earlier.Spec.Judge, earlier.Spec.Fixer
	}
	return s
}

// AsideBranch names the branch for the fixes of a target that drover never writes to.
func (s State) AsideBranch() string { return cmp.Or(s.Spec.Aside, "drover/"+string(s.ID)) }
