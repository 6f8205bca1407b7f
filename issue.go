package drover

// An IssuesRequest makes tasks from issues of the repository that its folder belongs to. It has either Numbers
// or a Label, and is safe to repeat while those tasks are open.
type IssuesRequest struct {
	// Numbers names issues that the sender vouches for, whoever wrote them.
	Numbers []int `json:"numbers,omitempty"`
	// Label stands for all open issues to which somebody with write access has given it.
	Label string `json:"label,omitempty"`
	// Repository is the address of a repository's page. If it is set, the folder must belong to that one.
	Repository string `json:"repository,omitempty"`
	// Request has each task's terms. Its Prompt may be empty, and is otherwise added to each issue's text.
	Request Request `json:"request"`
}

// An Issue is what became of one that drover was asked to take.
type Issue struct {
	Number int    `json:"number"`
	URL    string `json:"url,omitempty"`
	// Title is untrusted.
	Title string     `json:"title,omitempty"`
	State IssueState `json:"state" enum:"taken,known,waiting,skipped"`
	// Task names its task, if this store has one.
	Task string `json:"task,omitempty"`
	// Detail says why it was not taken and what to do, or what its sender should know of its task.
	Detail string `json:"detail,omitempty"`
}

// IssueState says whether an issue has become a task.
type IssueState string

const (
	// IssueTaken has just become a task.
	IssueTaken IssueState = "taken"
	// IssueKnown became one earlier, here or in another daemon.
	IssueKnown IssueState = "known"
	// IssueWaiting cannot become one yet, as when it depends on an issue that has no task.
	IssueWaiting IssueState = "waiting"
	// IssueSkipped will not become one unless a person does something.
	IssueSkipped IssueState = "skipped"
)
