package engine

import (
	"fmt"
	"time"

	"github.com/drover-sh/drover/internal/rules/budget"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/store"
)

// noteCommit shows a warning from a failed commit until a later write succeeds. A batch that writes
// nothing does not clear it.
func (b *batch) noteCommit(err error) {
	if isConflict(err) {
		return
	} else if err == nil {
		if !b.changes.Empty() {
			b.storeWarning.Store(nil)
		}
		return
	}
	b.warnOfStore(err)
	b.endOverdue()
}

func (e *Engine) warnOfStore(err error) {
	cause, advice := fmt.Sprintf("The store refused a write (%v)", err), "see `drover doctor`"
	if store.IsFull(err) {
		cause, advice = "The disk that holds drover's store was full", "free some space"
	}
	e.storeWarning.Store(new(fmt.Sprintf("%s at %s, and nothing has been saved since, so what is shown may be out of date; %s.",
		cause, e.Now().Local().Format(time.TimeOnly), advice)))
}

// Warnings returns a warning while the store cannot be written.
func (e *Engine) Warnings() []string {
	if warning := e.storeWarning.Load(); warning != nil {
		return []string{*warning}
	}
	return nil
}

// endOverdue is the one act without a commit: it ends the processes of work that is past
// its deadline or budget. The rules later hear that they are gone, as after any other death.
func (b *batch) endOverdue() {
	for name, r := range b.runners {
		state := b.table.sessions[name]
		state.Shares = budget.Shares{} // There is no transaction to read them in.
		if state.Overdue(b.world(state), r.Unreported()) {
			r.Kill()
		}
	}
	for name, end := range b.folderOps {
		if state := b.table.sessions[name]; state.Work.Phase != session.Starting && state.Late(b.at) {
			end()
		}
	}
}
