package reviewrules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report/words"
	"github.com/drover-sh/drover/internal/review/answer"
	"github.com/drover-sh/drover/internal/sys/text"
)

const (
	fullWidth = 4
	// failuresBorne is how many transient failures a round tolerates. Each further one halves
	// [State.Width].
	failuresBorne = 2
)

// A Job is one reviewer, judge or fixer of a round.
type Job struct {
	Role   drover.Role        `json:"role"`
	Angle  string             `json:"angle,omitempty"`
	Part   int                `json:"part,omitempty"`
	Appeal bool               `json:"appeal,omitempty"`
	Player Player             `json:"player"`
	State  drover.WorkerState `json:"state"`

	Session string           `json:"session,omitempty"`
	Message drover.MessageID `json:"message,omitempty"`
	// Asked counts the messages to Session.
	Asked int `json:"asked,omitempty"`
	// Problem and Output say what was wrong with its last answer.
	Problem  string `json:"problem,omitempty"`
	Output   string `json:"output,omitempty"`
	Reasked  bool   `json:"reasked,omitempty"`
	Failures int    `json:"failures,omitempty"`
	// Claims are a reviewer's findings.
	Claims []Claim `json:"claims,omitempty"`
}

func (j Job) atWork() bool { return j.State == drover.WorkerRunning || j.State == drover.WorkerWaiting }

func (j Job) title() string {
	if j.Role == drover.RoleReviewer {
		return "The " + j.Angle + " reviewer"
	}
	return "The " + string(j.Role)
}

// Width is how many of the review's turns may run at once.
func (s State) Width() int {
	if s.Narrow {
		return 1
	}
	failures := 0
	for _, job := range s.Round.Jobs {
		failures += job.Failures
	}
	return max(fullWidth>>min(max(failures-failuresBorne, 0), fullWidth), 1)
}

// Job returns the job whose latest message has this id.
func (s State) Job(message drover.MessageID) Job { return s.Round.Jobs[s.jobOf(message)] }

func (s State) jobOf(message drover.MessageID) int {
	return slices.IndexFunc(s.Round.Jobs, func(j Job) bool { return j.atWork() && j.Message == message })
}

func (s State) countJobs(states ...drover.WorkerState) (n int) {
	for _, job := range s.Round.Jobs {
		if slices.Contains(states, job.State) {
			n++
		}
	}
	return n
}

// driveJobs starts what there is room for. After a failure it starts nothing,
// and lets the jobs that are running finish, so that their work is not redone.
func (s *step) driveJobs() {
	switch {
	case s.Phase == Tidying || s.Phase == Over:
	case s.Round.Doom.Verdict != "":
		if s.countJobs(drover.WorkerRunning) == 0 {
			s.end(s.Round.Doom)
		}
	case s.Phase == Reviewing && s.countJobs(drover.WorkerDone) == len(s.Round.Jobs):
		s.fanIn()
		s.driveJobs()
	default:
		room := s.Width() - s.countJobs(drover.WorkerRunning, drover.WorkerWaiting)
		for i := range s.Round.Jobs {
			if s.Round.Jobs[i].State == drover.WorkerPending && room > 0 {
				s.start(&s.Round.Jobs[i])
				room--
			}
		}
	}
}

// start picks the session and the id of a job's next message. Both are derived from the state, so sending
// the message again after a crash does not deliver it twice.
func (s *step) start(job *Job) {
	if session := s.sessionOf(*job); session != job.Session {
		job.Session, job.Asked = session, 0
		s.Round.Sessions = append(slices.Clip(s.Round.Sessions), session)
	}
	job.Asked++
	job.Message = drover.MessageID(text.Digest(fmt.Sprint(s.Spec.Salt, job.Session, " ", job.Asked)))
	job.State = drover.WorkerRunning
}

func (s State) sessionOf(job Job) string {
	name := fmt.Sprintf("%s.%d.%s", s.ID, s.Round.Number, cmp.Or(job.Angle, string(job.Role)))
	if job.Appeal {
		name += ".appeal"
	} else if job.Role == drover.RoleReviewer && s.Round.Parts > 1 {
		name += fmt.Sprint(".", job.Part)
	}
	if s.Round.Generation > 0 {
		name += fmt.Sprint(".try", s.Round.Generation+1)
	}
	return name
}

func (in Progress) apply(s *step) {
	if i := s.jobOf(in.Message); i >= 0 {
		job := &s.Round.Jobs[i]
		job.State, job.Failures = drover.WorkerRunning, max(job.Failures, in.Failures)
		if in.Waiting {
			job.State = drover.WorkerWaiting
		}
	}
}

func (in Answered) apply(s *step) {
	i := s.jobOf(in.Message)
	if i < 0 {
		return
	}
	job := &s.Round.Jobs[i]
	if len(in.Result.MovedFrom) > 0 {
		s.log("%s moved from %s to %s.", job.title(), job.Player.Agent, in.Result.Agent)
		job.Player = Player{Agent: in.Result.Agent}
	}
	if in.Result.Outcome != drover.OutcomeCompleted {
		s.jobFailed(i, s.endingFor(*job, in.Result))
		return
	}
	job.State = drover.WorkerDone
	err := s.takeAnswer(job, in)
	if err == nil {
		return
	}
	problem := err.Error()
	switch in.mask(&problem); {
	case job.Role == drover.RoleFixer:
		s.sendBack("its answer cannot be used: "+problem, "")
	case job.Reasked:
		s.jobFailed(i, s.interruption(drover.VerdictNone, fmt.Sprintf("%s gave no usable answer, twice: %s", job.title(), problem)))
	default:
		s.log("%s is asked again: %s.", job.title(), problem)
		job.State, job.Reasked, job.Problem = drover.WorkerPending, true, problem
	}
}

// mask hides secrets in decoded texts. It cannot be done before decoding, since JSON's escapes would keep
// a secret from matching.
func (in Answered) mask(texts ...*string) {
	if in.Masker == nil {
		return
	}
	for _, t := range texts {
		*t = in.Masker.Replace(*t)
	}
}

func (s *step) takeAnswer(job *Job, in Answered) error {
	switch {
	case job.Role == drover.RoleFixer:
		return s.takeHandoff(in)
	case job.Appeal:
		return s.takeAppeal(in)
	case job.Role == drover.RoleJudge:
		return s.takeRulings(in)
	}
	reports, err := answer.Review(in.Result.Text)
	if err == nil {
		job.Claims = claimsOf(reports, job.Angle, in)
		s.log("%s has %s.", job.title(), words.Count(len(reports), "finding"))
	}
	return err
}

func (s *step) jobFailed(i int, ending Ending) {
	s.Round.Jobs[i].State = drover.WorkerFailed
	if s.Round.Doom.Verdict == "" {
		s.Round.Doom = ending
	}
}

// endingFor is what a message that did not complete means for the review.
func (s *step) endingFor(job Job, m drover.Message) Ending {
	cause := string(m.StopDetail)
	if m.StopReasonID == nil {
		cause = string(m.Reason)
	}
	// Drop the advice at the end, since it is about a session that will be closed.
	if i := strings.LastIndex(cause, "; "); i >= 0 && strings.Contains(cause[i:], "`drover ") {
		cause = cause[:i]
	}
	cause = fmt.Sprintf("%s ended %s: %s", job.title(), m.Outcome, cause)
	switch {
	case m.Outcome == drover.OutcomeHalted, m.Outcome == drover.OutcomeNotAdmitted && m.StopReasonID != nil:
		ending := s.interruption(drover.VerdictHalted, cause)
		if ending.StopReason = *m.StopReasonID; ending.StopReason == drover.StopBudgetExceeded {
			advice := " Its --max flags raise the review's budget."
			if ending.Command, ending.Raise = m.Remedy, m.Raise; m.Raise != nil && !m.Raise.BatchBudget.IsZero() {
				advice = " Its --batch-max flags raise the batch's budget."
			}
			ending.Detail += advice
		}
		return ending
	case m.Outcome == drover.OutcomeStopped:
		return s.interruption(drover.VerdictStopped, cause)
	}
	return s.interruption(drover.VerdictNone, cause)
}
