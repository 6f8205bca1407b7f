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

// highOnlyFrom is the round from which only high findings are acted on.
const highOnlyFrom = 3

// A Finding is one root cause through all rounds.
type Finding struct {
	ThreadID  string               `json:"threadId,omitempty"`
	Status    drover.FindingStatus `json:"status"`
	Round     int                  `json:"round"`
	Claims    []Claim              `json:"claims"`
	Rationale string               `json:"rationale,omitempty"`
	Criterion string               `json:"criterion,omitempty"`
	Draft     *drover.Draft        `json:"draft,omitempty"`
	Commit    string               `json:"commit,omitempty"`
	FixerNote string               `json:"fixerNote,omitempty"`
	Refusal   string               `json:"refusal,omitempty"`
	// Tried is set once a fixer has been given the finding. Appealed is set once the judge has looked at
	// it a second time.
	Tried    bool `json:"tried,omitempty"`
	Appealed bool `json:"appealed,omitempty"`
	// Posted is set once it is on the pull request, in OwnThread if it is inline.
	Posted    bool   `json:"posted,omitempty"`
	OwnThread string `json:"ownThread,omitempty"`
}

// A Ruling is the judge's decision on a cluster of claims.
type Ruling struct {
	Status    drover.FindingStatus `json:"status"`
	Rationale string               `json:"rationale,omitempty"`
	Criterion string               `json:"criterion,omitempty"`
	Draft     *drover.Draft        `json:"draft,omitempty"`
	// Into is the cluster that it belongs to, which is itself unless it is a duplicate.
	Into int `json:"into"`
}

func readRulings(in Answered, clusters int) ([]Ruling, error) {
	given, err := answer.Judgement(in.Result.Text, clusters)
	rulings := make([]Ruling, len(given))
	for i, r := range given {
		if in.mask(&r.Rationale, &r.Criterion); r.Draft != nil {
			in.mask(&r.Draft.Title, &r.Draft.Body)
		}
		status := map[answer.Disposition]drover.FindingStatus{
			answer.Act: drover.FindingOpen, answer.Defer: drover.FindingDeferred, answer.Reject: drover.FindingRejected,
		}[r.Disposition]
		if rulings[i] = (Ruling{Status: status, Rationale: r.Rationale, Criterion: r.Criterion, Draft: r.Draft, Into: i}); r.DuplicateOf >= 0 {
			rulings[i].Into = r.DuplicateOf
		}
	}
	return rulings, err
}

func (s *step) takeRulings(in Answered) error {
	rulings, err := readRulings(in, len(s.clusters()))
	if err == nil {
		s.Round.Rulings, s.Phase = rulings, Rereading
	}
	return err
}

// enterRulings brings the round's clusters into the findings.
func (s *step) enterRulings() {
	clusters, rulings := s.clusters(), slices.Clone(s.Round.Rulings)
	for i, ruling := range rulings {
		if into := ruling.Into; into != i {
			clusters[into], clusters[i] = append(clusters[into], clusters[i]...), nil
			// A judge who contradicts themselves must not make a finding vanish.
			if weight(ruling.Status) > weight(rulings[into].Status) {
				rulings[into] = ruling
			}
		}
	}
	s.Judged++
	earlier := indexFindings(s.Findings)
	for i, claims := range clusters {
		if claims != nil {
			s.enter(claims, rulings[i], earlier.take(claims))
		}
	}
	s.Round.Rulings, s.Round.Entered = nil, true
	if len(clusters) > 0 {
		s.log("To act on: %s.", names(s.openThreads()))
	}
}

func weight(status drover.FindingStatus) int {
	return slices.Index([]drover.FindingStatus{drover.FindingRejected, drover.FindingDeferred, drover.FindingOpen}, status)
}

// enter records one root cause. at is the earlier finding that it repeats, or -1.
func (s *step) enter(claims []Claim, ruling Ruling, at int) {
	if ruling.Status == drover.FindingOpen && s.Judged >= highOnlyFrom && gravest(claims) != drover.SeverityHigh {
		ruling.Status, ruling.Rationale = drover.FindingDeferred, "From round three, only high findings are acted on. "+ruling.Rationale
	}
	// A new claim about a fixed finding reopens it only if it is to be acted on. Otherwise it becomes a
	// new finding.
	if at < 0 || s.Findings[at].Status == drover.FindingFixed && ruling.Status != drover.FindingOpen {
		at, s.Findings = len(s.Findings), append(s.Findings, Finding{Round: s.Round.Number})
	}
	f := &s.Findings[at]
	fresh := f.notYetHeard(claims)
	f.Claims = append(slices.Clip(f.Claims), fresh...)
	switch {
	case f.Status == drover.FindingOpen:
		s.Round.Repeated = append(slices.Clip(s.Round.Repeated), f.ThreadID)
		return // Only a verified fix or an appeal closes a thread.
	case f.Status == drover.FindingRejected && len(fresh) == 0:
		return // There is no new evidence.
	case f.Status == drover.FindingFixed:
		s.Round.Relapsed, s.Round.Repeated = true, append(slices.Clip(s.Round.Repeated), f.ThreadID)
		f.Refusal = fmt.Sprintf("round %d found the fault again after commit %s", s.Round.Number, short(f.Commit))
	}
	s.rule(f, ruling)
}

func (s *step) rule(f *Finding, ruling Ruling) {
	f.Status, f.Rationale, f.Criterion, f.Draft, f.Commit = ruling.Status, ruling.Rationale, ruling.Criterion, nil, ""
	switch first := f.Claims[0]; {
	case f.Status == drover.FindingDeferred:
		f.Draft = cmp.Or(ruling.Draft, &drover.Draft{
			Title: text.Line(first.Summary, 100), Body: strings.TrimSpace(first.Summary + "\n\n" + first.Recommendation),
		})
	case f.Status == drover.FindingOpen && f.ThreadID == "":
		s.Threads++
		f.ThreadID = fmt.Sprint("F", s.Threads)
	}
}

func (f Finding) forgeThreads() (threads []string) {
	if f.OwnThread != "" {
		threads = append(threads, f.OwnThread)
	}
	for _, claim := range f.Claims {
		if claim.Thread != "" && !claim.Remark && !slices.Contains(threads, claim.Thread) {
			threads = append(threads, claim.Thread)
		}
	}
	return threads
}

func (s State) openThreads() []Finding {
	return slices.DeleteFunc(slices.Clone(s.Findings), func(f Finding) bool { return f.Status != drover.FindingOpen })
}

// fixableThreads returns the open findings, with only the text that the fixer may read.
func (s State) fixableThreads() []Finding { return withoutOutsiders(s.openThreads()) }

// withoutOutsiders removes the text of untrusted authors. Reviewers' prompts need this too, since what a
// reviewer writes goes to the fixer.
func withoutOutsiders(findings []Finding) (trusted []Finding) {
	for _, f := range findings {
		claims := slices.DeleteFunc(slices.Clone(f.Claims), func(c Claim) bool { return c.Outsider })
		if len(claims) < len(f.Claims) {
			f.Rationale, f.Criterion, f.Draft = "", "", nil // The judge may have quoted them.
		}
		if f.Claims = claims; len(claims) > 0 {
			trusted = append(trusted, f)
		}
	}
	return trusted
}

func threadIDs(findings []Finding) []string {
	ids := make([]string, len(findings))
	for i, f := range findings {
		ids[i] = f.ThreadID
	}
	return ids
}

func names(findings []Finding) string {
	const most = 8
	ids := threadIDs(findings)
	return cmp.Or(words.List(ids[:min(len(ids), most)], len(ids)), "nothing")
}
