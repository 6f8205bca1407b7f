// Package metrics describes a daemon to Prometheus. What happens is counted as it
// is committed, and what stands is read from the store at each scrape. No label
// has a session's name or an agent's text.
package metrics

import (
	"context"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/sys/version"
)

// Metrics is a store that counts its commits.
type Metrics struct {
	*store.Store
	started time.Time

	admissions tally[drover.Disposition]
	outcomes   tally[drover.Outcome]
	continues  tally[drover.FailureClass]
	decisions  tally[drover.Action]

	commitTimes, commitSizes *histogram
	commitFailures           atomic.Int64
}

// New counts from zero.
func New(db *store.Store) *Metrics {
	return &Metrics{
		Store: db, started: time.Now(),
		admissions: tallyOf(drover.DispositionRun, drover.DispositionQueued, drover.DispositionIgnore, drover.DispositionBlocked),
		outcomes: tallyOf(drover.OutcomeCompleted, drover.OutcomeFailed, drover.OutcomeNotAdmitted, drover.OutcomeRejected,
			drover.OutcomeHalted, drover.OutcomeUnknown, drover.OutcomeStopped, drover.OutcomeSuperseded),
		continues: tallyOf(drover.FailureTransient, drover.FailureUsageLimit, drover.FailureContext, drover.FailureAuth,
			drover.FailureBilling, drover.FailureInvalid, drover.FailureOther),
		decisions:   tallyOf(drover.ActionAllow, drover.ActionDeny, drover.ActionAsk, drover.ActionHalt),
		commitTimes: newHistogram(1e6, 250, 500, 1e3, 2500, 5e3, 10e3, 25e3, 50e3, 100e3, 250e3, 1e6, 5e6),
		commitSizes: newHistogram(1, 1, 2, 4, 8, 16, 32, 64, 128, 256, 1024),
	}
}

// Commit runs on the engine's loop, and so takes no lock and allocates nothing.
func (m *Metrics) Commit(ctx context.Context, changes *store.Changes) error {
	if changes.Empty() {
		return m.Store.Commit(ctx, changes) // That ends the turn.
	}
	began := time.Now()
	if err := m.Store.Commit(ctx, changes); err != nil {
		m.commitFailures.Add(1)
		return err
	}
	m.commitTimes.observe(time.Since(began).Microseconds())
	m.commitSizes.observe(int64(len(changes.Events)))
	for i := range changes.Events {
		m.count(&changes.Events[i])
	}
	return nil
}

func (m *Metrics) count(event *drover.Event) {
	switch {
	case event.Type == drover.EventDecision:
		m.decisions.add(event.Action, 1)
	case event.Type == drover.EventWaiting && event.Failure != nil:
		m.continues.add(event.Failure.Class, 1)
	case event.Attempt != "":
		// An automatic continue or retry is part of its message.
	case event.Type == drover.EventAdmission:
		m.admissions.add(event.Disposition, 1)
	case event.Type == drover.EventOutcome:
		m.outcomes.add(event.Outcome, 1)
	}
}

// Page returns every metric, or fails: a gauge that read as zero would pass for good news.
func (m *Metrics) Page(ctx context.Context) ([]byte, error) {
	p := &page{}
	p.family(kindGauge, "drover_build_info", "Always 1, with the build as labels.").
		sample(1, label{"version", version.String()}, label{"goversion", runtime.Version()})

	m.admissions.writeTo(p.family(kindCounter, "drover_admissions_total", "Recorded decisions of admission."), "disposition")
	m.outcomes.writeTo(p.family(kindCounter, "drover_outcomes_total", "Messages that ended."), "outcome")
	m.continues.writeTo(p.family(kindCounter, "drover_continues_total", "Failures for which a continue was planned."), "class")
	m.decisions.writeTo(p.family(kindCounter, "drover_tool_decisions_total", "Decisions on tool calls."), "action")
	m.commitTimes.writeTo(p.family(kindHistogram, "drover_commit_duration_seconds", "How long a commit took, with its sync."))
	m.commitSizes.writeTo(p.family(kindHistogram, "drover_commit_events", "How many events shared a commit."))
	p.family(kindCounter, "drover_commit_failures_total", "Commits that the store refused.").sample(float64(m.commitFailures.Load()))

	for _, write := range []func(context.Context, *page) error{m.writeWork, m.writeAccounts} {
		if err := write(ctx, p); err != nil {
			return nil, err
		}
	}
	writeProcess(p, m.started)
	return p.Bytes(), nil
}
