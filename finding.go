package drover

// A Finding is one root cause, however many reported it. Its texts are untrusted.
type Finding struct {
	// ThreadID, such as F1, is set once the finding is acted on.
	ThreadID OptionalText  `json:"threadId" nullable:"true"`
	Status   FindingStatus `json:"status"`
	// Round is the round that first found it.
	Round int `json:"round"`
	// Report is the first report of the finding, raised to the highest severity of any.
	Report
	// Duplicates are the other reports of it.
	Duplicates []Report `json:"duplicates,omitempty"`

	// Rationale is the judge's reasoning, or why drover overruled the judge.
	Rationale string `json:"rationale,omitempty"`
	Criterion string `json:"criterion,omitempty"`
	// FollowUpDraft is the work that a deferred finding leaves for later.
	FollowUpDraft *Draft `json:"followUpDraft,omitempty"`
	// FixingCommit is set once drover has verified it.
	FixingCommit string `json:"fixingCommitSha,omitempty"`
	// FixerNote is what the fixer says of its fix, or why it made none.
	FixerNote string `json:"fixerNote,omitempty"`
	// FixRefusal is a clause that says why the fix of which FixerNote speaks does not count.
	FixRefusal string `json:"fixRefusal,omitempty"`
}

// A Report is what one reviewer, or one thread of a pull request, says is wrong.
type Report struct {
	Severity Severity `json:"severity"`
	Summary  string   `json:"summary"`
	// File is relative to the repository's root. It and Line may be absent.
	File           string `json:"file,omitempty"`
	Line           int    `json:"line,omitempty"`
	Recommendation string `json:"recommendation,omitempty"`
	// Source is a reviewer's angle, "@LOGIN" for a thread, or "verify".
	Source string `json:"source"`
}

// Severity is how much a [Report] matters.
type Severity string

// The severities, from the highest.
const (
	SeverityHigh     Severity = "high"
	SeverityQuestion Severity = "question"
	SeverityMedium   Severity = "medium"
	SeverityLow      Severity = "low"
	SeverityNit      Severity = "nit"
)

// FindingStatus is what became of a [Finding].
type FindingStatus string

const (
	// FindingUnjudged was reported in a round that never got its judge's answer.
	FindingUnjudged FindingStatus = "unjudged"
	// FindingOpen is to be acted on, and has no verified fix.
	FindingOpen FindingStatus = "open"
	// FindingFixed has a FixingCommit.
	FindingFixed FindingStatus = "fixed"
	// FindingDeferred is real, and left for later.
	FindingDeferred FindingStatus = "deferred"
	// FindingRejected is wrong, or not worth a change.
	FindingRejected FindingStatus = "rejected"
)

// A Draft is the text of an issue that could be filed.
type Draft struct {
	Title string `json:"title"`
	Body  string `json:"body"`
}
