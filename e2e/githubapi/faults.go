package githubapi

import (
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"time"
)

// An Operation is a kind of request. Those of REST have the names that the description gives them.
type Operation string

// The operations that the stand-in serves.
const (
	GetPull        Operation = "pulls/get"
	ListPulls      Operation = "pulls/list"
	PostPull       Operation = "pulls/create"
	EditPull       Operation = "pulls/update"
	MergePull      Operation = "pulls/merge"
	GetRepository  Operation = "repos/get"
	PostFork       Operation = "repos/create-fork"
	GetBranch      Operation = "repos/get-branch"
	GetRules       Operation = "repos/get-branch-rules"
	GetPermission  Operation = "repos/get-collaborator-permission-level"
	GetStatuses    Operation = "repos/get-combined-status-for-ref"
	GetCheckRuns   Operation = "checks/list-for-ref"
	GetCheckRun    Operation = "checks/get"
	GetAnnotations Operation = "checks/list-annotations"
	GetLog         Operation = "actions/download-job-logs-for-workflow-run"
	ListIssues     Operation = "issues/list-for-repo"
	GetIssue       Operation = "issues/get"
	GetComments    Operation = "issues/list-comments"
	PostComment    Operation = "issues/create-comment"
	GetEvents      Operation = "issues/list-events"
	GetBlockers    Operation = "issues/list-dependencies-blocked-by"
	PostReview     Operation = "pulls/create-review"
	PostReply      Operation = "pulls/create-reply-for-review-comment"
	Query          Operation = "query"
	Resolve        Operation = "resolveReviewThread"
	MarkReady      Operation = "markPullRequestReadyForReview"
)

// Writes reports whether an operation changes anything.
func (o Operation) Writes() bool {
	return slices.Contains([]Operation{PostPull, EditPull, MergePull, PostFork, PostComment, PostReview, PostReply, Resolve, MarkReady}, o)
}

func (o Operation) isGraphQL() bool { return o == Query || o == Resolve || o == MarkReady }

// A Call is a valid request to either API, with the right token.
type Call struct {
	// Number counts from 1.
	Number    int
	Operation Operation
	Fault     Fault
}

// A Moment is one side of a call's effect.
type Moment string

// After comes before the reply is sent, and only if the call's fault let it take effect.
const (
	Before Moment = "before"
	After  Moment = "after"
)

// A Fault is what goes wrong with a call.
type Fault string

// The faults. Those that end in After, and Partial, let the call take effect.
const (
	None Fault = ""
	// PrimaryLimit names its reset: with 403 in REST, and with 200 in GraphQL.
	PrimaryLimit Fault = "primary limit"
	// SecondaryLimit is a 403 with Retry-After, and TooManyRequests a 429 with it.
	SecondaryLimit  Fault = "secondary limit"
	TooManyRequests Fault = "too many requests"
	// UntoldLimit is a secondary limit that names no time, after which a client has to wait a minute.
	UntoldLimit Fault = "untold limit"
	ErrorBefore Fault = "503 before"
	ErrorAfter  Fault = "502 after"
	DropBefore  Fault = "drop before"
	DropAfter   Fault = "drop after"
	// CutAfter drops the connection in the middle of the reply.
	CutAfter Fault = "cut after"
	// Forbidden is a lack of permission, which no retry mends.
	Forbidden Fault = "forbidden"
	// Partial adds an error to a GraphQL reply's data, and leaves REST alone.
	Partial Fault = "partial"
)

func (f Fault) takesEffect() bool {
	return slices.Contains([]Fault{None, ErrorAfter, DropAfter, CutAfter, Partial}, f)
}

// Passing returns the faults that a client gets over without a long wait.
func Passing() []Fault {
	return []Fault{PrimaryLimit, SecondaryLimit, TooManyRequests, ErrorBefore, ErrorAfter, DropBefore, DropAfter, CutAfter}
}

// A Plan chooses each call's fault. A server makes one call to it at a time.
type Plan func(Call) Fault

// Script gives the faults in order, and then none.
func Script(faults ...Fault) Plan {
	return func(Call) (next Fault) {
		if len(faults) > 0 {
			next, faults = faults[0], faults[1:]
		}
		return next
	}
}

// Seeded gives a share of the calls, from 0 to 1, one of the [Passing] faults.
func Seeded(seed uint64, share float64) Plan {
	random, faults := rand.New(rand.NewPCG(seed, 0)), Passing()
	return func(Call) Fault {
		if random.Float64() >= share {
			return None
		}
		return faults[random.IntN(len(faults))]
	}
}

// Only keeps a plan to some operations.
func (p Plan) Only(operations ...Operation) Plan {
	return func(call Call) Fault {
		if !slices.Contains(operations, call.Operation) {
			return None
		}
		return p(call)
	}
}

// Inject replaces the plan. With nil, nothing goes wrong.
func (s *Server) Inject(plan Plan) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.plan = plan
}

// LimitsLast sets the wait that rate limits ask for, in whole seconds. At first it is none, to keep tests quick.
func (s *Server) LimitsLast(wait time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.limitsFor = wait
}

// Hook replaces the function that is called around each call's effect. The client waits while it runs.
func (s *Server) Hook(hook func(Call, Moment)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hook = hook
}

// deliver sends a call's answer, or what its fault makes of it.
func (s *Server) deliver(w http.ResponseWriter, call Call, answer reply) {
	switch call.Fault {
	case None:
		send(w, answer)
	case Partial:
		if call.Operation.isGraphQL() {
			answer.body.(object)["errors"] = []object{{"message": "A part of the answer could not be loaded."}}
		}
		send(w, answer)
	case PrimaryLimit, SecondaryLimit, TooManyRequests, UntoldLimit:
		s.sendLimit(w, call)
	case Forbidden:
		s.sendGeneral(w, problem(http.StatusForbidden, "Resource not accessible by integration"))
	case ErrorBefore:
		s.sendGeneral(w, problem(http.StatusServiceUnavailable, "Service Unavailable"))
	case ErrorAfter:
		http.Error(w, "<html>Bad Gateway</html>", http.StatusBadGateway)
	case CutAfter:
		if answer.body == nil {
			panic(http.ErrAbortHandler)
		}
		body := encode(answer.body)
		w.WriteHeader(answer.status)
		_, _ = w.Write(body[:len(body)/2])
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler)
	case DropBefore, DropAfter:
		panic(http.ErrAbortHandler)
	}
}

func (s *Server) sendLimit(w http.ResponseWriter, call Call) {
	s.mu.Lock()
	wait := s.limitsFor
	s.mu.Unlock()
	header, now := w.Header(), time.Now()
	answer := problem(http.StatusForbidden, "You have exceeded a secondary rate limit.")
	switch call.Fault {
	case PrimaryLimit:
		const message = "API rate limit exceeded."
		header.Set("Date", now.UTC().Format(http.TimeFormat))
		header.Set("X-Ratelimit-Remaining", "0")
		header.Set("X-Ratelimit-Reset", strconv.FormatInt(now.Add(wait).Unix(), 10))
		if call.Operation.isGraphQL() {
			send(w, reply{status: http.StatusOK, body: object{"errors": []object{{"type": "RATE_LIMITED", "message": message}}}})
			return
		}
		answer = problem(http.StatusForbidden, message)
	case TooManyRequests:
		answer.status = http.StatusTooManyRequests
		fallthrough
	case SecondaryLimit:
		header.Set("Retry-After", strconv.Itoa(int(wait.Seconds())))
	default:
	}
	s.sendGeneral(w, answer)
}
