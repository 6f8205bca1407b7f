package taskrules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report/words"
	"github.com/drover-sh/drover/internal/rules/session"
)

// spreadWithin is how long a request to land several tasks may take to reach all their hosts.
const spreadWithin = 10 * time.Second

// Facts are all that [Observe] goes by.
type Facts struct {
	Now     time.Time
	Session session.State
	// Messages are the session's latest, oldest first. After names the tasks that they come after.
	Messages []*session.Message
	After    []string
	// Before has those of them that have ended, and Elsewhere those that are open on other hosts.
	Before, Elsewhere []State
	// Parent is a subtask's. Subtasks are the task's own.
	Parent   Parent
	Subtasks []Subtask
	// Review is the one that [LatestReview] names, if it exists. ReviewUsage is that of all the task's reviews.
	Review      drover.Review
	ReviewUsage drover.Usage
	// Branch is as it is now. Its Head is empty while the session works, or if git could not be read.
	Branch drover.Branch
	// Absent is set if the branch is only on the remote of the host's clone.
	Absent bool
	// Lost is set if the branch lacks the latest work, which was done on another host.
	Lost bool
	// Trouble says why git could not be read.
	Trouble string
	// Tip is the target's commit. MergedAt is set if the person has merged the branch into that.
	Tip, MergedAt string
	// NewReview is an id for a review, in case one is due.
	NewReview drover.ReviewID
}

// lastWork returns the latest message that has worked on the branch, or else the latest that has ended.
func lastWork(messages []*session.Message) (last *session.Message) {
	worked := func(m *session.Message) bool { return m.Branch != nil && m.Branch.Head != "" }
	for _, m := range messages {
		if m.Open() || m.Automatic() && m.Origin != drover.OriginRetry {
			continue
		}
		if last == nil || worked(m) && !worked(last) || worked(m) == worked(last) && !m.EndedAt.Before(*last.EndedAt) {
			last = m
		}
	}
	return cmp.Or(last, &session.Message{})
}

// LastBranch returns the branch as the task's latest work left it.
func LastBranch(messages []*session.Message) drover.Branch {
	return *cmp.Or(lastWork(messages).Branch, &drover.Branch{})
}

// HasMoved reports whether the task's latest work was done on another host than its present one.
func HasMoved(f Facts) bool {
	return LastBranch(f.Messages).Head != "" && lastWork(f.Messages).Host != f.Session.Host
}

// LatestReview names the review that speaks for a task's latest work, if there is one.
func LatestReview(s State, messages []*session.Message) drover.ReviewID {
	last := lastWork(messages)
	if n := len(s.OwnReviews); n > 0 && s.OwnReviews[n-1].After == last.ID {
		return s.OwnReviews[n-1].ID
	}
	return last.Review
}

// Observe returns a task as it stands now. others has the tasks that it may come after.
func Observe(s State, f Facts, others Tasks) State {
	o := observation{State: s, Facts: f, last: lastWork(f.Messages), others: others}
	o.describe()
	o.describeFamily()
	o.noteRequests()
	o.gatherEvidence()
	o.noteEnd()
	o.Due, o.LastWords = "", ""
	o.judge()
	return o.since(s, f.Now)
}

// since dates a state that differs from an earlier one.
func (s State) since(earlier State, now time.Time) State {
	if s.State != earlier.State {
		s.UpdatedAt = now
	}
	return s
}

type observation struct {
	State
	Facts  Facts
	last   *session.Message
	others Tasks
}

func (o *observation) describe() {
	f, tree := o.Facts, o.Facts.Session.Worktree
	if o.InClone = tree.Repo != ""; o.InClone {
		o.Repo = tree.From
	}
	if o.Host != "" && o.Host != f.Session.Host && o.Terms.Review { // A review may have ended with the host.
		o.OwnReviews, o.Facts.Review = append(slices.Clip(o.OwnReviews), OwnReview{ID: f.NewReview, After: o.last.ID}), drover.Review{}
	}
	o.Name, o.Host, o.CreatedAt = f.Session.Name, f.Session.Host, f.Session.CreatedAt
	o.Dir, o.Branch, o.Onto = cmp.Or(tree.Repo, tree.From), tree.Branch, cmp.Or(o.Onto, tree.Onto)
	o.Terms, o.After, o.Usage = TermsOf(f.Messages), append([]string{}, f.After...), f.Session.Spent.Usage.Plus(f.ReviewUsage)
	o.Message, o.Review, o.Anchors = o.last.Root, f.Review.ID, nil
	if front := f.Session.Front(); front != nil {
		o.Message = front.Root
	}
	for _, m := range f.Messages {
		o.Issue = cmp.Or(o.Issue, m.SentWith().Issue)
		if o.Title = cmp.Or(o.Title, m.Title); !m.Automatic() {
			o.Anchors, o.Schedule = append(o.Anchors, m.ID), cmp.Or(m.Schedule, o.Schedule)
		}
		// A person who asks for changes no longer wants what they asked to land.
		if l := o.Landing; l != nil && l.Move == nil && !l.Revert && m.Origin == drover.OriginPerson && !m.Unapplied && m.CreatedAt.After(l.Since) {
			o.Landing = nil
		}
	}
	if o.Seen != f.Session.LastMessage && o.Seen != "" || f.Session.Busy() {
		o.Dormant, o.Tidy, o.Kept = false, false, ""
		if o.Landing == nil {
			o.Asker, o.Attended = "", false
		}
	}
	o.Seen = f.Session.LastMessage
	if b := f.Branch; b.Head != "" {
		if b.Head != string(o.Head) {
			o.Note = Note{}
		}
		o.Measured = LastBranch(f.Messages).Head
		o.Head, o.Base, o.Files, o.Insertions, o.Deletions = drover.OptionalText(b.Head), b.Base, b.Files, b.Insertions, b.Deletions
	}
}

func (o *observation) gatherEvidence() {
	head, review := o.Head, o.Facts.Review
	// A repair's check includes the task's own.
	if check := o.last.Check; check != nil && check.Passed && check.Commit != "" && o.Checked != head &&
		(o.last.Verify == o.Terms.Verify || o.last.Origin == drover.OriginLanding) {
		o.Checked = drover.OptionalText(check.Commit)
	}
	if review.Verdict == drover.VerdictClean && review.Head != "" && o.Reviewed != head {
		o.Reviewed = drover.OptionalText(review.Head)
	}
	if review.Verified && review.Head == string(head) && (string(review.Verify) == o.Terms.Verify || review.After == o.last.Root) {
		o.Checked = head
	}
}

// noteEnd finds out whether the task has ended, or has gone on after it landed.
func (o *observation) noteEnd() {
	f := o.Facts
	switch head := string(o.Head); {
	case o.Landing != nil && (o.Landing.Move != nil || o.Landing.Revert): // The queue will say.
	case o.End != "" && f.Session.Closed:
	case o.isOver():
		o.endWithPull()
	case o.End != "" && (f.Session.Busy() || head != o.Arrival.Head):
		if o.End, o.Tidy, o.LastEnded = "", false, o.UpdatedAt; o.Proposal == nil {
			o.Pull = nil
		}
	case o.End != "" || f.Session.Busy():
	case f.MergedAt != "" && o.Pull == nil: // Otherwise the forge says when it has landed.
		o.arrive(Arrival{Head: head, Before: o.Base, After: head, Commit: f.MergedAt, ByHand: true})
		o.Asker, o.Attended = "", true
	case o.Arrival.Head != "" && (o.Files == 0 || head == o.Arrival.Head) && (f.Session.Closed || !o.unfinished()):
		// What came after its landing changed nothing.
		if o.End, o.Arrival.Head = drover.TaskLanded, head; o.Arrival.Undone {
			o.End = drover.TaskUndone
		}
	case f.Session.Closed:
		o.End, o.Landing = drover.TaskClosed, nil
	}
}

// unfinished reports whether the latest message asked a question or fell short, and no landing has passed over that.
func (o *observation) unfinished() bool {
	return o.last.ID != "" && o.last.Root != o.Accepted && (o.last.Question || o.last.Outcome != drover.OutcomeCompleted)
}

func (s *State) arrive(arrival Arrival) {
	s.Accepted, s.Repair, s.Repairs = s.Message, Repair{}, 0
	s.End, s.Arrival, s.Landed, s.Landing, s.Note, s.Tidy = drover.TaskLanded, arrival, arrival.Commit, nil, Note{}, false
}

func (s *State) set(state drover.TaskState, detail, command string) {
	s.State, s.Detail, s.Command, s.Blocked = state, detail, drover.OptionalText(command), false
	s.Declined = state == drover.TaskReady && detail != "" && detail == s.Note.Text
}

func (o *observation) judge() {
	switch {
	case o.Landing != nil && o.Landing.Revert:
		o.queued()
	case o.End != "":
		o.ended()
	case o.Facts.Session.Closed && o.Landing != nil: // Its move is no longer wanted, and the queue will say whether that was made.
		o.set(drover.TaskWorking, "It is leaving the merge queue.", o.look())
	case o.Facts.Session.Busy() && !o.Facts.Session.Paused():
		o.atWork()
	case o.Facts.Absent && !o.Facts.Session.Closed && (o.Setback == Setback{} || o.Setback.Head != string(o.Head)):
		o.set(drover.TaskWorking, "Its branch is being fetched.", o.look())
		o.Due = Fetch
	case o.repairIsDue():
		o.set(drover.TaskWorking, "", o.look())
		o.Due = SendRepair
	case o.needsPerson() || o.lacksEvidence():
	default:
		o.ready()
	}
	if !o.State.State.InHand() && !o.Facts.Session.AtGate() && o.Landing != nil && o.Landing.Move == nil {
		o.Landing = nil
	}
	if o.Facts.Parent.Ended && o.End == "" && !o.Facts.Session.Closed {
		o.Due = EndWithParent
	}
	if o.Dormant {
		o.Due = ""
	}
}

func (s State) look() string { return "drover status " + s.Name }

func (s State) reply() string { return fmt.Sprintf(`drover send -s %s "…"`, s.Name) }

func (o *observation) ended() {
	detail := o.pullNote()
	if o.End == drover.TaskLanded && o.Arrival.ByHand {
		detail = fmt.Sprintf("Its work is on %s already.", o.Onto)
	} else if o.End == drover.TaskClosed && o.Files == 0 {
		detail, o.LastWords = "It changed nothing.", words.LastWords(o.last.Text)
	}
	o.set(o.End, strings.TrimSpace(strings.Join([]string{detail, o.Note.Text, o.Kept}, " ")), "")
	switch {
	case o.Tidy || o.End != drover.TaskLanded && (o.Proposal == nil || !o.Proposal.Over):
	case o.End == drover.TaskLanded && (o.Arrival.ByHand || o.inSchedulesSession()):
		o.Due = Remove
	default:
		o.Due = Close
	}
}

// inSchedulesSession reports whether a schedule will send its next run to this session too.
func (o *observation) inSchedulesSession() bool {
	return slices.ContainsFunc(o.Facts.Messages, func(m *session.Message) bool {
		return m.Origin == drover.OriginSchedule && (m.Terms == nil || m.Terms.Session != "")
	})
}

func (o *observation) atWork() {
	state := o.Facts.Session
	front := state.Front()
	switch {
	case state.AtGate():
		o.set(drover.TaskQuestion, "It waits for an approval.", "drover approve")
	case state.AwaitsSubtasks():
		o.awaitSubtasks()
	case front.Awaits:
		o.set(drover.TaskWaiting, "It comes after "+cmp.Or(strings.Join(o.After, ", "), "message "+string(front.After))+".", o.look())
	case state.Work.Phase == "" || state.Work.Phase == session.Waiting && state.Work.Wait.Origin != drover.OriginVerify:
		o.set(drover.TaskWaiting, "", o.look())
	case front.Origin == drover.OriginLanding && front.Merge == nil:
		o.set(drover.TaskWorking, "Its agent is answering its pull request.", o.look())
	case front.Origin == drover.OriginLanding:
		o.set(drover.TaskWorking, fmt.Sprintf("Its agent is making it fit %s.", o.Onto), o.look())
	default:
		o.set(drover.TaskWorking, "", o.look())
	}
}

func (o *observation) repairMessage() *session.Message {
	if i := slices.IndexFunc(o.Facts.Messages, func(m *session.Message) bool { return m.ID == o.Repair.ID }); i >= 0 {
		return o.Facts.Messages[i]
	}
	return nil
}

func (o *observation) repairIsDue() bool {
	return (o.Landing != nil || o.Proposal != nil) && o.Repair.ID != "" && o.repairMessage() == nil
}

// needsPerson reports whether the latest work has ended in a way that a person must see to.
func (o *observation) needsPerson() bool {
	state, head, last := o.Facts.Session, string(o.Head), o.last
	// Once the person has committed on top of a message's work, only the evidence counts.
	untouched := last.Branch == nil || last.Branch.Head == "" || last.Branch.Head == head
	paused := slices.IndexFunc(o.Facts.Messages, func(m *session.Message) bool { return m.ID == state.Pause.By })
	switch repair := o.repairMessage(); {
	case o.Facts.Lost:
		o.set(drover.TaskFailed, fmt.Sprintf("Its commit %.10s is not on the remote, and was lost with host %s. Ask for that work again.", last.Branch.Head, last.Host), o.reply())
	case paused >= 0 && (state.Busy() || untouched):
		o.fellShort(o.Facts.Messages[paused])
	case repair != nil && repair.Unapplied && o.Landing != nil:
		o.fellShort(repair)
		o.Setback = Setback{Head: head, State: o.State.State, Detail: o.Detail}
	case repair != nil && repair.Unapplied && o.Proposal != nil && repair == o.Facts.Messages[len(o.Facts.Messages)-1]:
		o.fellShort(repair)
	case last.Outcome != drover.OutcomeCompleted && last.ID != "" && untouched && !last.Question:
		o.fellShort(last)
	case o.Facts.Trouble != "" && o.State.State != drover.TaskLanding: // A queue finds that out by itself.
		o.set(drover.TaskFailed, words.Sentence("its branch cannot be read: "+o.Facts.Trouble), "drover close "+o.Name)
	// A question in reply to a comment is for the comment's author.
	case last.Question && untouched && o.Accepted != last.Root && (o.Proposal == nil || o.Proposal.Asked != last.Root):
		o.set(drover.TaskQuestion, "", o.reply())
		o.LastWords = words.LastWords(last.Text)
	case o.Files == 0 && o.Pull == nil:
		o.empty()
	case o.Setback.Head == head:
		o.set(o.Setback.State, o.Setback.Detail, o.reply())
	case untouched && len(words.Committed(last.LeftOut)) > 0:
		o.set(drover.TaskFindings, words.Sentence("its commits hold "+words.LeftOut(words.Committed(last.LeftOut))), "drover show "+string(last.Root))
	default:
		return false
	}
	return true
}

func (o *observation) fellShort(m *session.Message) {
	detail := words.Explanation(m.Message)
	o.Message = m.Root
	switch {
	case m.Open():
		o.set(drover.TaskHalted, "Its folder is on another branch.", "drover resume "+o.Name)
	case m.Outcome == drover.OutcomeUnknown: // A retry could do the work twice.
		o.set(drover.TaskFailed, detail, "drover show "+string(m.Root))
	case m.Outcome == drover.OutcomeHalted && m.Remedy == "" && !o.Facts.Session.Paused():
		o.set(drover.TaskHalted, detail, "drover retry "+string(m.Root))
	case m.Outcome == drover.OutcomeHalted || m.Remedy != "":
		o.set(drover.TaskHalted, detail, cmp.Or(m.Remedy, "drover resume "+o.Name))
	case m.Outcome == drover.OutcomeStopped || m.Outcome == drover.OutcomeSuperseded:
		o.set(drover.TaskStopped, detail, "drover retry "+string(m.Root))
	case m.Outcome == drover.OutcomeFailed && m.ID == o.Repair.ID && o.Repair.Failing == drover.TaskConflict:
		o.set(drover.TaskConflict, detail, o.reply())
	case m.Outcome == drover.OutcomeFailed && m.Check != nil && !m.Check.Passed:
		o.set(drover.TaskRed, detail, o.reply())
	default:
		o.set(drover.TaskFailed, detail, "drover retry "+string(m.Root))
	}
}

// empty leaves a worktree for the person to look at, unless nobody is expected to.
func (o *observation) empty() {
	o.set(drover.TaskEmpty, o.Kept, o.reply())
	o.LastWords = words.LastWords(o.last.Text)
	switch {
	case o.Tidy || len(words.Needing(o.last.LeftOut)) > 0 || o.Facts.Review.ID != "" && o.Facts.Review.Open():
	case o.last.Origin == drover.OriginSchedule && !o.inSchedulesSession():
		o.Due = Close
	case o.last.Origin == drover.OriginSchedule, o.Terms.Land != drover.LandManual, o.Accepted == o.last.Root:
		o.Due = Remove
	}
}

// lacksEvidence reports whether the head has yet to pass something that the terms ask for.
func (o *observation) lacksEvidence() bool {
	review, head := o.Facts.Review, string(o.Head)
	own := o.ownReview()
	switch {
	case review.ID != "" && review.Open():
		o.set(drover.TaskReviewing, "", "drover show "+string(review.ID))
	case o.Terms.Review && o.Reviewed != o.Head && o.reviewCovers(own):
		o.unclean(review)
	case o.Terms.Verify != "" && o.Checked != o.Head:
		o.set(drover.TaskWorking, fmt.Sprintf("Commit %.10s is being checked.", head), o.look())
		o.Due = Check
	case o.Terms.Review && o.Reviewed != o.Head:
		if own.Head != head && !o.Dormant {
			o.OwnReviews = append(slices.Clip(o.OwnReviews), OwnReview{ID: o.Facts.NewReview, Head: head, After: o.last.ID})
		}
		o.set(drover.TaskReviewing, "", o.look())
		o.Due = Review
	case o.InClone && o.Facts.Session.Worktree.Push && o.Proposal == nil && head != o.Pushed && head != LastBranch(o.Facts.Messages).Head:
		o.set(drover.TaskWorking, fmt.Sprintf("Commit %.10s is being pushed.", head), o.look())
		o.Due = Push
	default:
		return false
	}
	return true
}

func (o *observation) ownReview() (own OwnReview) {
	if n := len(o.OwnReviews); n > 0 && o.OwnReviews[n-1].After == o.last.ID {
		return o.OwnReviews[n-1]
	}
	return own
}

// reviewCovers reports whether the latest review, which has ended, was about the present head.
func (o *observation) reviewCovers(own OwnReview) bool {
	review, began := o.Facts.Review, cmp.Or(own.Head, LastBranch(o.Facts.Messages).Head)
	skipped := own.ID == "" && o.last.Question
	return review.ID != "" && !skipped && (review.Head == string(o.Head) || began == string(o.Head))
}

func (o *observation) unclean(review drover.Review) {
	detail, show := string(review.Detail), "drover show "+string(review.ID)
	switch review.Verdict {
	case drover.VerdictHalted:
		o.set(drover.TaskHalted, detail, cmp.Or(review.Remedy, show))
	case drover.VerdictStopped:
		o.set(drover.TaskStopped, detail, cmp.Or(review.Remedy, show))
	case drover.VerdictNone:
		o.set(drover.TaskFailed, detail, cmp.Or(review.Remedy, show))
	default:
		o.set(drover.TaskFindings, cmp.Or(detail, "The review's fixes are not on its branch."), cmp.Or(string(review.Apply), show))
	}
}

func (o *observation) ready() {
	behind, landsElsewhere := o.others.notLanding(o.After), false
	// This host's queue cannot put another host's task in order, so this one waits outside.
	if i := slices.IndexFunc(o.Facts.Elsewhere, State.unlanded); i >= 0 {
		justAsked := o.Landing != nil && o.Facts.Now.Sub(o.Landing.Since) < spreadWithin
		behind, landsElsewhere = cmp.Or(behind, o.Facts.Elsewhere[i].Name), behind == "" || justAsked
	}
	o.Lacks = ""
	for _, before := range o.Facts.Before {
		if before.State != drover.TaskLanded && before.Files > 0 {
			o.Lacks = before.Name
		}
	}
	if o.Proposal == nil && o.Landing == nil && o.Terms.Land.ByPull() && !o.Dormant && o.Repo != "" && o.Note == (Note{}) {
		o.Proposal, o.Repair, o.Repairs, o.Asker, o.Attended = &Proposal{Since: o.Facts.Now}, Repair{}, 0, "", false
	}
	if o.Proposal != nil {
		o.proposed()
		return
	}
	if o.Note.Text != "" && o.Note.Tip == "" { // The queue failed before it saw the tip, and would do so again at once.
		o.Note.Tip = o.Facts.Tip
	}
	lands := o.Landing == nil && o.Terms.Land == drover.LandMerge && !o.Dormant && o.Lacks == "" && o.Repo != "" && o.Onto != "" && (o.Note == Note{} || o.Note.Tip != o.Facts.Tip)
	if parent := o.Facts.Parent; lands && o.Parent != "" && !parent.Waits && parent.Busy {
		o.set(drover.TaskWaiting, fmt.Sprintf("It is ready, and lands once the agent of %s has ended its turn.", o.Parent), o.look())
		return
	} else if lands && behind == "" && (o.Parent == "" || parent.Waits) {
		o.Landing, o.Note, o.Repair, o.Repairs = &Landing{Onto: o.Onto, Push: o.InClone, Since: o.Facts.Now}, Note{}, Repair{}, 0
		o.Asker, o.Attended = "", false
	}
	switch {
	case landsElsewhere && o.Landing != nil && o.Landing.Move == nil:
		o.set(drover.TaskWaiting, fmt.Sprintf("It lands once %s has.", behind), o.look())
	case behind != "" && (o.Landing == nil || o.Landing.Move == nil):
		o.set(drover.TaskReady, fmt.Sprintf("It builds on %s, which must land first.", behind), "drover land "+behind+" "+o.Name)
	case o.Lacks != "" && (o.Landing == nil || !o.Landing.Named && o.Landing.Move == nil):
		o.set(drover.TaskReady, fmt.Sprintf("It builds on %s, whose work has not landed and will not. It lands only if you name it.", o.Lacks), "drover land "+o.Name)
	case o.Landing != nil:
		o.queued()
	case o.Onto == "" && o.Repo != "":
		o.set(drover.TaskReady, "It began on no branch, so you must say where it lands.", "drover land "+o.Name+" --onto BRANCH")
	default:
		o.set(drover.TaskReady, o.Note.Text, "drover land "+o.Name)
	}
}

func (s *State) queued() {
	s.set(drover.TaskLanding, s.Landing.Obstacle, "")
	s.Blocked = s.Landing.Obstacle != ""
}

// notLanding returns one of some tasks that has work which is neither on its target nor on its way there.
func (all Tasks) notLanding(names []string) string {
	for _, name := range names {
		if s := all[name]; s.unlanded() && s.Landing == nil {
			return name
		}
	}
	return ""
}

func (s State) unlanded() bool { return s.Name != "" && s.End == "" && s.State != drover.TaskEmpty }
