package drover

import "time"

// A Task is a session with a branch of its own, and terms that stand for all its work.
type Task struct {
	// Name is the session's.
	Name  string    `json:"name"`
	Title string    `json:"title"`
	State TaskState `json:"state"`
	// Detail says in a sentence why the task is in its state, if the state does not say it all.
	Detail string `json:"detail,omitempty"`
	// Command is what a person would type next.
	Command OptionalText `json:"command" nullable:"true"`
	// LastWords are the end of the agent's answer, if the task is a question or empty. They are untrusted.
	LastWords string `json:"lastWords,omitempty"`

	// Dir is the folder that it was sent from, and Onto is the branch there on which it lands.
	Dir    string       `json:"dir"`
	Onto   string       `json:"onto,omitempty"`
	Branch string       `json:"branch"`
	Head   OptionalText `json:"head" nullable:"true"`
	// Files, Insertions and Deletions measure the diff from Base to Head.
	Base       string `json:"base,omitempty"`
	Files      int    `json:"files"`
	Insertions int    `json:"insertions"`
	Deletions  int    `json:"deletions"`
	// Checked and Reviewed are the latest commits that passed the check and the review.
	Checked  OptionalText `json:"checked" nullable:"true"`
	Reviewed OptionalText `json:"reviewed" nullable:"true"`
	// Landed is the commit of Onto that brought its work there.
	Landed string `json:"landed,omitempty"`
	// Blocked is set while its landing waits for a person, such as for their uncommitted file.
	Blocked bool `json:"blocked,omitempty"`
	// Declined is set if it is ready, and its merge queue could not land it for the cause in Detail.
	Declined bool `json:"declined,omitempty"`
	// Conflicts names the other ready tasks with which it cannot be merged.
	Conflicts []string `json:"conflicts,omitempty"`

	Terms TaskTerms `json:"terms"`
	// After names the tasks that it builds on.
	After []string `json:"after"`
	// Parent is set for a subtask. Subtasks are those that its own agent has started.
	Parent   string   `json:"parent,omitempty"`
	Subtasks []string `json:"subtasks,omitempty"`
	// Usage is the total of its messages, their reviews and its subtasks.
	Usage Usage `json:"usage"`
	// Pull is its latest pull request. Issue is the one that it was made from, which that closes.
	Pull  *PullRequest `json:"pull"`
	Issue int          `json:"issue,omitempty"`
	// Number is the lowest that no other open task of its host had. It decides the task's ports.
	Number int `json:"number,omitempty"`
	// Message and Review are its latest.
	Message  MessageID `json:"message,omitempty"`
	Review   ReviewID  `json:"review,omitempty"`
	Schedule string    `json:"schedule,omitempty"`

	CreatedAt time.Time `json:"createdAt"`
	// UpdatedAt is when it entered its state.
	UpdatedAt time.Time `json:"updatedAt"`
}

// TaskTerms are what all of a task's work must pass, and how it lands.
type TaskTerms struct {
	Verify   string   `json:"verify,omitempty"`
	Review   bool     `json:"review"`
	Land     Land     `json:"land"`
	Strategy Strategy `json:"strategy"`
}

// TaskState is where a task stands.
type TaskState string

// The states of a task.
const (
	// In these, drover has the task in hand.
	TaskWaiting   TaskState = "waiting"
	TaskWorking   TaskState = "working"
	TaskReviewing TaskState = "reviewing"
	TaskLanding   TaskState = "landing"

	// TaskQuestion ended by asking something, or waits for an approval.
	TaskQuestion TaskState = "question"
	// TaskEmpty ended with no change.
	TaskEmpty TaskState = "empty"
	// In these, its check fails, its review is not clean, or it cannot be merged, and its tries are spent.
	TaskRed      TaskState = "red"
	TaskFindings TaskState = "findings"
	TaskConflict TaskState = "conflict"
	// These are as for a message.
	TaskFailed  TaskState = "failed"
	TaskHalted  TaskState = "halted"
	TaskStopped TaskState = "stopped"

	// TaskReady has a head that has passed all that its terms ask.
	TaskReady TaskState = "ready"
	// TaskOpen has such a head in an open pull request, which drover watches.
	TaskOpen TaskState = "open"

	// In these, the task has ended.
	TaskLanded TaskState = "landed"
	TaskUndone TaskState = "undone"
	TaskClosed TaskState = "closed"
)

// InHand reports whether drover is still working on the task.
func (s TaskState) InHand() bool {
	return s == TaskWaiting || s == TaskWorking || s == TaskReviewing || s == TaskLanding
}

// Ended reports whether the task is over.
func (s TaskState) Ended() bool { return s == TaskLanded || s == TaskUndone || s == TaskClosed }

// Land says who lands a task once it is ready.
type Land string

const (
	// LandManual leaves that to `drover land`.
	LandManual Land = "manual"
	// LandMerge has drover land it at once.
	LandMerge Land = "merge"
	// LandPull has drover open a pull request, and answer its checks and comments.
	LandPull Land = "pr"
	// LandPullMerge has drover merge that too, once the forge allows it.
	LandPullMerge Land = "pr-merge"
)

// ByPull reports whether the task lands through a pull request.
func (l Land) ByPull() bool { return l == LandPull || l == LandPullMerge }

// Strategy is the form that a task's work takes on the branch where it lands.
type Strategy string

const (
	// StrategySquash makes one commit.
	StrategySquash Strategy = "squash"
	// StrategyMerge makes a merge commit, which keeps the task's own commits.
	StrategyMerge Strategy = "merge"
	// StrategyRebase repeats the task's commits on top of the branch.
	StrategyRebase Strategy = "rebase"
)

// A TaskRequest is work that an agent hands over. It has no way to loosen a guard, and is safe to repeat.
type TaskRequest struct {
	Prompt string `json:"prompt"`
	// Name is made from the prompt if it is empty. A subtask's gets its parent's name and a dot in front.
	Name string `json:"name,omitempty"`
	// After are tasks that must be ready first.
	After []string `json:"after,omitempty"`
	// Verify is a command that the tool policy allows. A task must pass it beside the check of the settings, and a
	// subtask in place of that.
	Verify string `json:"verify,omitempty"`
	Agent  string `json:"agent,omitempty"`
	// Caller has the folder that a task is made in. A subtask has no use for it.
	Caller *Caller `json:"caller,omitempty"`
}

// A SentTask is the answer to a [TaskRequest].
type SentTask struct {
	Task Task `json:"task"`
	// Repeat is set if an earlier request made the task.
	Repeat  bool   `json:"repeat,omitempty"`
	Warning string `json:"warning,omitempty"`
}

// A LandRequest puts tasks in the merge queue. It is safe to repeat.
type LandRequest struct {
	Tasks []string `json:"tasks,omitempty"`
	// Ready stands for all ready tasks. If the Caller is in a repository that has tasks, it stands only for those.
	Ready bool `json:"ready,omitempty"`
	// Onto takes the place of each task's own target branch.
	Onto string `json:"onto,omitempty"`
	// Push has the target pushed too.
	Push   bool    `json:"push,omitempty"`
	Caller *Caller `json:"caller,omitempty"`
}

// A ProposeRequest has drover open pull requests for tasks, and watch them. It is safe to repeat, and
// gives a task that has spent its tries new ones.
type ProposeRequest struct {
	// Tasks, Ready and Onto are as in a [LandRequest].
	Tasks []string `json:"tasks,omitempty"`
	Ready bool     `json:"ready,omitempty"`
	Onto  string   `json:"onto,omitempty"`
	// Draft opens them as drafts, which drover does not merge.
	Draft bool `json:"draft,omitempty"`
	// Merge has drover merge each once its checks have passed and the forge allows it.
	Merge  bool    `json:"merge,omitempty"`
	Caller *Caller `json:"caller,omitempty"`
}

// A TaskUndoRequest asks for a landed task to be reverted.
type TaskUndoRequest struct {
	// Push has the target pushed too.
	Push   bool    `json:"push,omitempty"`
	Caller *Caller `json:"caller,omitempty"`
}

// A TaskUndo is the answer to a request to revert a landed task.
type TaskUndo struct {
	Task Task `json:"task"`
	// BuiltOn names the tasks that started from its work.
	BuiltOn []string `json:"builtOn"`
}
