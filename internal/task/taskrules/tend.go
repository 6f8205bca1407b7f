package taskrules

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/forge"
	"github.com/drover-sh/drover/internal/report/words"
	"github.com/drover-sh/drover/internal/sys/text"
)

const (
	// maxTurns is how often a pull request goes back to its agent before a person must look.
	maxTurns = 10
	// gracePolls is how long CI has to show up before a repository counts as having none.
	gracePolls = 10
	// retryPolls is the pause after a failure. The forge's client has tried for a while already.
	retryPolls = 5
	// recheckPolls is the longest pause, since no stamp shows a change of the branch's rules.
	recheckPolls = 240
)

// A Comment is one that drover may give to an agent.
type Comment struct {
	ID     string `json:"id"`
	Author string `json:"author"`
	// Thread is empty for a comment on the pull request as a whole.
	Thread string `json:"thread,omitempty"`
	File   string `json:"-"`
	Line   int    `json:"-"`
	Body   string `json:"-"`
	// Earlier has what was said in its thread before, less the words of strangers.
	Earlier []forge.Comment `json:"-"`
}

// Unheard returns the comments that have not gone to the agent yet, and that may.
func Unheard(s State, threads []forge.Thread, bots []string) (unheard []Comment) {
	for _, thread := range threads {
		var earlier []forge.Comment
		for _, c := range thread.Comments {
			if !c.Trusted(bots) {
				continue
			}
			if !thread.Resolved && !forge.EndsInMarker(c.Body) && !slices.Contains(s.Proposal.Heard, c.ID) {
				comment := Comment{ID: c.ID, Author: c.Author, File: thread.File, Line: thread.Line, Body: c.Body, Earlier: earlier}
				if !thread.Remark {
					comment.Thread = thread.ID
				}
				unheard, earlier = append(unheard, comment), nil
			} else {
				earlier = append(earlier, c)
			}
		}
	}
	return unheard
}

// A Look is what the forge shows of a pull request whose branch has the task's head.
type Look struct {
	Pull forge.Pull
	// Runs are the head's. Unless those have all passed, OnTip has those of the base branch, and
	// OnBase those of the commit at which the task parted from it.
	Runs, OnTip, OnBase []forge.Run
	Comments            []Comment
	Poll                time.Duration
}

// An Action is what a [Look] calls for.
type Action int

// The actions.
const (
	// Rest waits for the forge to change.
	Rest Action = iota
	// GoBack gives the agent what has failed and what was said.
	GoBack
	// CatchUp merges the base branch into the task's.
	CatchUp
	// Conclude asks the forge whether the pull request can be merged.
	Conclude
)

// Weigh decides what a pull request needs. With [GoBack], failed has the checks that the agent is to hear of.
func Weigh(was State, look Look, now time.Time) (s State, action Action, failed []forge.Run) {
	s = was.WithProposal(func(s *State, p *Proposal) {
		checks := forge.SumUp(look.Runs)
		s.Pull = &drover.PullRequest{Number: look.Pull.Number, URL: look.Pull.URL, Draft: look.Pull.Draft, Checks: checks}
		p.HadChecks, p.Standing, p.Again = p.HadChecks || len(look.Runs) > 0, Standing{}, now.Add(recheckPolls*look.Poll)
		if p.ReportedAt != string(s.Head) {
			p.Reported, p.ReportedAt = nil, string(s.Head)
		}
		// Comments come in bursts, and checks appear one by one. So it acts only on what two looks have shown.
		if calm := Digest(p.Sight.Pull, s.Head, look.Runs, look.Comments); calm != p.Calm || look.Pull.HeadSHA != string(s.Head) {
			p.Calm, p.CalmSince = calm, now
		}
		if calmAt := p.CalmSince.Add(look.Poll / 2); now.Before(calmAt) {
			if p.Again = calmAt; was.Proposal.Tended.Own == p.Sight.Own {
				p.Standing = was.Proposal.Standing
			}
			return
		}
		action, failed = s.weigh(look, now)
	})
	return s, action, failed
}

func (s *State) weigh(look Look, now time.Time) (Action, []forge.Run) {
	p, faults := s.Proposal, faultsOf(look)
	fresh := slices.DeleteFunc(slices.Clone(faults.own), func(run forge.Run) bool { return slices.Contains(p.Reported, run.Name) })
	if s.Repairs >= maxRepairs {
		fresh = nil
	}
	switch grace := p.CalmSince.Add(gracePolls * look.Poll); {
	case len(fresh)+len(look.Comments) > 0 && p.Turns < maxTurns:
		return GoBack, fresh
	case len(faults.own) > 0:
		p.Standing = Standing{State: drover.TaskRed, Detail: fmt.Sprintf("After %s by its agent, its pull request still fails %s.", tries(s.Repairs), listRuns(faults.own))}
	case len(look.Comments) > 0:
		p.Standing = Standing{State: drover.TaskFindings, Detail: fmt.Sprintf("After %s by its agent, its pull request still has %s without an answer.",
			tries(p.Turns), words.Count(len(look.Comments), "comment"))}
	case len(faults.mended) > 0:
		return CatchUp, nil
	case len(faults.shared) > 0:
		p.Standing.Detail = fmt.Sprintf("It fails %s, but %s has not passed that either.", listRuns(faults.shared), p.Base)
		if p.Again = now.Add(gracePolls * look.Poll); forge.SumUp(look.OnTip) == drover.ChecksPending {
			p.Again = now
		}
	case s.Pull.Checks == drover.ChecksPending:
	case s.Pull.Checks == drover.ChecksNone && (p.HadChecks || len(look.OnTip) > 0):
		p.Standing.Detail = "It waits for CI, which has reported on other commits."
	case s.Pull.Checks == drover.ChecksNone && now.Before(grace):
		p.Again = grace
	default:
		s.Repairs = 0
		return Conclude, nil
	}
	return Rest, nil
}

// faults sorts a head's failed checks by whose fault they are.
type faults struct {
	own []forge.Run
	// shared fail on the base branch too, or are still running there. mended failed on the task's base, and pass by now.
	shared, mended []forge.Run
}

func faultsOf(look Look) (f faults) {
	for _, run := range look.Runs {
		on := func(runs []forge.Run) drover.Checks {
			return forge.SumUp(slices.DeleteFunc(slices.Clone(runs), func(other forge.Run) bool { return other.Name != run.Name }))
		}
		switch onTip, onBase := on(look.OnTip), on(look.OnBase); {
		case run.State != drover.ChecksFailed:
		case onBase == drover.ChecksFailed && onTip == drover.ChecksPassed:
			f.mended = append(f.mended, run)
		case onTip == drover.ChecksFailed, onBase != drover.ChecksPassed && onTip == drover.ChecksPending, onBase == drover.ChecksFailed:
			f.shared = append(f.shared, run)
		default:
			f.own = append(f.own, run)
		}
	}
	return f
}

// Concluded takes in what keeps a pull request from being merged. It reports whether to merge it now, or to catch up first.
func Concluded(was State, pull forge.Pull, block drover.MergeBlock, again time.Time) (s State, merge, catchUp bool) {
	s = was.WithProposal(func(s *State, p *Proposal) {
		wanted := s.Merges() && !pull.Draft && !p.Stacked && pull.BaseBranch == s.Onto
		s.Pull.Block, s.Pull.ReadyToMerge = block, block == "" && !pull.Draft && !p.Stacked && s.Pull.Checks == drover.ChecksPassed
		merge, catchUp = wanted && block == "", wanted && block == drover.BlockBehind
		if p.Stacked {
			p.Standing.Detail = fmt.Sprintf("It is stacked on %s, which must be merged first.", p.Base)
		} else if wanted && (block == drover.BlockUnknown || block == drover.BlockConflicts) { // The forge is still working that out.
			p.Again = again
		}
	})
	return s, merge, catchUp
}

// SentBack gives the agent the checks that have failed, each with its log, and the comments.
func SentBack(s State, failed []forge.Run, logs []string, comments []Comment, id drover.MessageID) State {
	return s.WithProposal(func(s *State, p *Proposal) {
		if p.Turns++; len(failed) > 0 {
			s.Repairs++
		}
		for _, run := range failed {
			p.Reported = append(slices.Clip(p.Reported), run.Name)
		}
		if len(comments) > 0 {
			p.Owed, p.Asked = comments, id
		}
		s.Repair = Repair{ID: id, Verify: s.Terms.Verify, Failing: drover.TaskRed, Prompt: pullPrompt(*s, failed, logs, comments)}
	})
}

// A Clash is a commit that cannot be merged into a task's branch without its agent.
type Clash struct {
	// Base is the merge's base. Own is set if Commit is the pull request's head, and not its base branch's.
	Base, Commit string
	Own          bool
	Files        []string
}

// Clashed gives a conflict to the agent, while it has tries left.
func Clashed(s State, clash Clash, id drover.MessageID) State {
	return s.WithProposal(func(s *State, p *Proposal) {
		with := "what has landed on " + p.Base
		if clash.Own {
			with = "what others have pushed to the pull request"
		}
		if s.Repairs >= maxRepairs || p.Turns >= maxTurns {
			p.Standing = Standing{State: drover.TaskConflict, Detail: fmt.Sprintf("After %s by its agent, it still conflicts with %s, in %s.",
				tries(p.Turns), with, listFiles(clash.Files))}
			return
		}
		s.Repair = Repair{
			ID: id, Base: clash.Base, Tip: clash.Commit, Own: clash.Own, Verify: s.Terms.Verify, Failing: drover.TaskConflict,
			Prompt: conflictPrompt(with, clash.Commit, clash.Files, s.Repairs+1),
		}
		s.Repairs, p.Turns, p.Standing = s.Repairs+1, p.Turns+1, Standing{}
	})
}

// Troubled takes in a failure to tend a pull request. It is tried again later.
func Troubled(s State, cause string, now time.Time, poll time.Duration) State {
	return s.WithProposal(func(s *State, p *Proposal) {
		lead := "its pull request could not be opened: "
		if s.Pull != nil {
			lead = "its pull request cannot go on: "
		}
		p.Standing, p.Again = Standing{Detail: words.Sentence(lead + cause), Troubled: true}, now.Add(retryPolls*poll)
	})
}

// Ended takes in a pull request that is no longer open.
func Ended(s State, pull forge.Pull) State {
	return s.WithProposal(func(s *State, p *Proposal) {
		if p.Over, p.MergeCommit = true, pull.MergeCommit; pull.MergeCommit != "" {
			s.Onto = pull.BaseBranch
		}
		if pull.HeadSHA == string(s.Head) {
			p.Pushed = pull.HeadSHA
		}
		s.Pull, s.Published = &drover.PullRequest{Number: pull.Number, URL: pull.URL}, p.Pushed
		s.Asker, s.Attended = "", false
	})
}

// Stamped takes in a poll of the forge. Where a part of the stamp was not read, it is empty.
func Stamped(s State, stamp Stamp, trouble string, now time.Time) State {
	return s.WithProposal(func(_ *State, p *Proposal) {
		was := p.Sight.Stamp
		p.Sight.Stamp = Stamp{Pull: cmp.Or(stamp.Pull, was.Pull), Runs: cmp.Or(stamp.Runs, was.Runs), Tip: cmp.Or(stamp.Tip, was.Tip), Round: was.Round}
		if p.Trouble = ""; trouble != "" {
			p.Trouble = words.Sentence("its pull request cannot be watched: " + trouble)
		} else if !p.Again.IsZero() && !now.Before(p.Again) {
			p.Sight.Round, p.Again = was.Round+1, time.Time{}
		}
	})
}

// OnlyTipMoved reports whether git alone can tell what a pull request needs, which spares the forge's rate limit.
func (s State) OnlyTipMoved() bool {
	sight := s.Proposal.Sight
	sight.Tip = s.Proposal.Tended.Tip
	return s.Pull != nil && sight == s.Proposal.Tended && s.Pull.Checks != drover.ChecksFailed && s.Proposal.Standing.State == "" && !s.Proposal.Standing.Troubled
}

// Digest sums some values up in a short text.
func Digest(values ...any) string {
	return fmt.Sprintf("%.10x", sha256.Sum256(fmt.Appendf(nil, "%#v", values)))
}

func tries(n int) string {
	if n == 1 {
		return "1 try"
	}
	return fmt.Sprintf("%d tries", n)
}

func listRuns(runs []forge.Run) string {
	names := make([]string, len(runs))
	for i, run := range runs {
		names[i] = text.Line(run.Name, subjectLength)
	}
	return "the check " + listFiles(names)
}
