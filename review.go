package drover

import (
	"strings"
	"time"
)

// ReviewID names a review. Starting an id twice starts it once.
type ReviewID string

// ReviewIDPrefix begins every [ReviewID].
const ReviewIDPrefix = "review-"

// NewReviewID returns a random id.
func NewReviewID() ReviewID { return ReviewID(ReviewIDPrefix + NewMessageID()[:8]) }

// MayBeReview reports whether a name could be a review's id, or the start of one.
func MayBeReview(name string) bool { return strings.HasPrefix(name, ReviewIDPrefix) }

// A ReviewRequest asks for a review. Only a directory is needed.
type ReviewRequest struct {
	// ID makes the request safe to repeat. It is generated if empty.
	ID ReviewID `json:"id,omitempty"`
	// Dir is any folder of the repository. It defaults to the Caller's.
	Dir string `json:"dir,omitempty"`
	// Base is what the branch is compared with. It is found if empty.
	Base    string        `json:"base,omitempty"`
	Changes ReviewChanges `json:"changes,omitempty" enum:"committed,uncommitted"`
	// PR is the number of a pull request, to review in place of the local work.
	PR int `json:"pr,omitempty" minimum:"0"`

	// Fix asks for the findings to be fixed, and the result reviewed again. On a pull request it implies
	// Post.
	Fix  bool `json:"fix,omitempty"`
	Post bool `json:"post,omitempty"`
	// Ready marks a draft pull request ready for review once it is clean.
	Ready bool `json:"ready,omitempty"`
	// Trust allows the code of a fork's pull request to run.
	Trust bool `json:"trust,omitempty"`

	// Angles are chosen by what changed if empty.
	Angles []string `json:"angles,omitempty"`
	Rounds int      `json:"rounds,omitempty" minimum:"0"`
	// Verify is a shell command that must pass.
	Verify string `json:"verify,omitempty"`
	// Agent and Model are for every role that the settings give no other.
	Agent string `json:"agent,omitempty"`
	Model string `json:"model,omitempty"`
	// Policy is the fixer's. Reviewers and the judge are always read-only.
	Policy string `json:"policy,omitempty"`
	// Sandbox confines every role and the verify command. It defaults to the config's.
	Sandbox Sandbox `json:"sandbox,omitempty" enum:"auto,namespaces,landlock,seatbelt,none"`
	Budget  Budget  `json:"budget,omitzero"`
	Caller  *Caller `json:"caller,omitempty"`
}

// ReviewChanges narrows a local review. Without it, a branch is reviewed with
// any uncommitted changes on top.
type ReviewChanges string

const (
	// ChangesCommitted leaves uncommitted changes out.
	ChangesCommitted ReviewChanges = "committed"
	// ChangesUncommitted reviews only those.
	ChangesUncommitted ReviewChanges = "uncommitted"
)

// A Review is the record of a code review: its rounds of reviewers, a judge and a fixer, and what they
// found.
type Review struct {
	ID ReviewID `json:"id"`
	// Verdict is empty while the review is open. A resume opens it again.
	Verdict Verdict `json:"verdict" nullable:"true"`
	// Detail says in a sentence why the verdict is not clean, and what to do.
	Detail OptionalText `json:"detail" nullable:"true"`
	// Remedy is the command that resumes the review. It is empty if the review cannot be resumed.
	Remedy string `json:"remedy,omitempty"`
	// Raise has the limits that Remedy sets, if a budget ended the review.
	Raise *Raise `json:"raise,omitempty"`
	// StopReasonID is set if a guard halted it.
	StopReasonID *StopReason `json:"stopReasonId"`
	// Rounds counts those begun, out of MaxRounds.
	Rounds    int `json:"rounds"`
	MaxRounds int `json:"maxRounds"`
	// Head is the latest commit that it reviewed or made, and Base what that is compared with.
	Head string `json:"head"`
	Base string `json:"base"`
	// History has the rounds that read a commit, in order. An old review lacks all but its last.
	History []ReviewRound `json:"history,omitempty"`
	// Findings has one for each root cause, in the order found.
	Findings []Finding `json:"findings"`

	Dir string `json:"dir"`
	// Target says what is reviewed, such as "branch login against main".
	Target string       `json:"target"`
	Pull   *PullRequest `json:"pull"`
	Fix    bool         `json:"fix"`
	// Verify is the command that must pass, and Verified says whether it did at Head.
	Verify   OptionalText `json:"verify" nullable:"true"`
	Verified bool         `json:"verified"`
	// Branch has fixes that are not on the reviewed branch, and Apply is the
	// command that brings them in.
	Branch OptionalText `json:"branch" nullable:"true"`
	Apply  OptionalText `json:"apply" nullable:"true"`
	// LeftOut has the work that its reviewers did not see, since drover holds it back.
	LeftOut []LeftOut `json:"leftOut,omitempty"`
	// RetriedAs is the review that took its place, since its message was sent again before it began.
	RetriedAs ReviewID `json:"retriedAs,omitempty"`
	// After is the message whose work it reviews, if any.
	After MessageID `json:"after" nullable:"true"`
	// Task names the task whose branch it reviews, if any.
	Task string `json:"task,omitempty"`

	// Activity says in a few words what an open review is doing.
	Activity OptionalText `json:"activity" nullable:"true"`
	Workers  []Worker     `json:"workers"`
	// Log only ever grows.
	Log    []ReviewStep `json:"log"`
	Usage  Usage        `json:"usage"`
	Budget Budget       `json:"budget,omitzero"`

	CreatedAt time.Time  `json:"createdAt"`
	EndedAt   *time.Time `json:"endedAt"`
}

// Open reports whether the review has no verdict yet.
func (r Review) Open() bool { return r.Verdict == "" }

// Verdict is how a review ended.
type Verdict string

const (
	// VerdictClean means that a complete round at the current head found nothing to act on, no thread is
	// open, and the verify command passes.
	VerdictClean Verdict = "clean"
	// VerdictFindingsPresent means that there is something to act on, and no fix was asked for.
	VerdictFindingsPresent Verdict = "findings_present"
	// VerdictNotConverged means that the review tried to fix its findings, and some remain.
	VerdictNotConverged Verdict = "not_converged"
	// VerdictNone means that a round could not be finished. The review can be resumed.
	VerdictNone Verdict = "no_verdict"
	// VerdictHalted means that a guard ended the review. It can be resumed.
	VerdictHalted Verdict = "halted"
	// VerdictStopped means that a person ended the review. It can be resumed.
	VerdictStopped Verdict = "stopped"
)

// MarshalJSON writes the verdict of an open review as null.
func (v Verdict) MarshalJSON() ([]byte, error) { return nullIfEmpty(v) }

// A ReviewRound is one look at the changes from Base to Head. The lines of its findings are those of that Head.
type ReviewRound struct {
	Number int    `json:"number"`
	Base   string `json:"base"`
	Head   string `json:"head"`
	// Complete is set once all its reviewers have answered, and the judge has ruled on what they found.
	Complete bool `json:"complete"`
	// Repeated has the threads of earlier findings that it found again.
	Repeated []string `json:"repeated,omitempty"`
}

// A ReviewStep is one line of a review's story. Its Text is untrusted.
type ReviewStep struct {
	Time  time.Time `json:"time"`
	Round int       `json:"round"`
	Text  string    `json:"text"`
}

// A PullRequest is what a review knows of the pull request that it reviews.
type PullRequest struct {
	Number int    `json:"number"`
	URL    string `json:"url"`
	Draft  bool   `json:"draft"`
	// ReadyToMerge is set if the review is clean, and the pull request is not a draft, has passed its
	// checks and has no Block.
	ReadyToMerge bool `json:"readyToMerge"`
	// Checks are as last read. They are empty if they were not read at the review's head.
	Checks Checks `json:"checks,omitempty"`
	// Block is read only for a clean review.
	Block MergeBlock `json:"block,omitempty"`
}

// Checks is the combined state of a commit's statuses and check runs.
type Checks string

// The states of checks. If one check failed and another is pending, the state is failed.
const (
	ChecksPassed  Checks = "passed"
	ChecksFailed  Checks = "failed"
	ChecksPending Checks = "pending"
	ChecksNone    Checks = "none"
	ChecksUnknown Checks = "unknown"
)

// A MergeBlock is the first reason why a pull request cannot be merged, apart from its draft and its checks.
type MergeBlock string

// The reasons that block a merge, in the order in which they are looked for.
const (
	BlockConflicts        MergeBlock = "conflicts"
	BlockChangesRequested MergeBlock = "changes_requested"
	BlockReviewRequired   MergeBlock = "review_required"
	BlockBehind           MergeBlock = "behind"
	BlockRules            MergeBlock = "rules"
	BlockUnknown          MergeBlock = "unknown"
)

// Role is a session's part in a review.
type Role string

// The roles. An agent finds its own in DROVER_ROLE.
const (
	RoleReviewer Role = "reviewer"
	RoleJudge    Role = "judge"
	RoleFixer    Role = "fixer"
)

// A Worker is one reviewer, judge or fixer of one round.
type Worker struct {
	Round int    `json:"round"`
	Role  Role   `json:"role"`
	Angle string `json:"angle,omitempty"`
	// Part counts from 1, out of Parts, where the diff is too large for one prompt.
	Part  int         `json:"part,omitempty"`
	Parts int         `json:"parts,omitempty"`
	Agent string      `json:"agent"`
	State WorkerState `json:"state"`
	// Session and Message are its latest. They are empty until it is started.
	Session string    `json:"session,omitempty"`
	Message MessageID `json:"message,omitempty"`
	// Wait and Usage are set only while the worker is at work.
	Wait  *Wait `json:"wait,omitempty"`
	Usage Usage `json:"usage,omitzero"`
}

// WorkerState is how far a [Worker] has come.
type WorkerState string

// The states of a worker.
const (
	WorkerPending WorkerState = "pending"
	WorkerRunning WorkerState = "running"
	WorkerWaiting WorkerState = "waiting"
	WorkerDone    WorkerState = "done"
	WorkerFailed  WorkerState = "failed"
)
