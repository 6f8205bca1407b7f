package forges_test

import (
	"testing"

	"github.com/drover-sh/drover/e2e/forgetest"
	"github.com/drover-sh/drover/internal/forge"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func TestEveryWriteHappensOnceWhateverGoesWrong(t *testing.T) {
	plans := map[string]func() forgetest.Plan{"at random": func() forgetest.Plan { return forgetest.Seeded(1, 0.25) }}
	for _, fault := range forgetest.Faults {
		plans[string(fault)] = func() forgetest.Plan { return forgetest.EveryOtherWrite(fault) }
	}
	for name, plan := range plans {
		t.Run(name, func(t *testing.T) {
			onEach(t, func(r *rig) {
				// twice repeats a call as a new daemon would, and spoils the first write of each.
				ctx, seeded := r.Context(), plan()
				twice := func(call func() error) {
					r.Helper()
					for range 2 {
						if r.reopen(); name != "at random" {
							seeded = plan()
						}
						r.Network().Inject(seeded)
						assert.NoError(r, call())
					}
				}
				client := func() forge.Client { return r.repo.Pull(1) }
				proposal := r.proposal()
				proposal.Draft = true
				twice(func() error { _, err := r.repo.Propose(ctx, proposal); return err })
				twice(func() error { return client().MarkReady(ctx) })
				twice(func() error { return client().Edit(ctx, "", "task-1", "Louder.") })
				twice(func() error { return r.repo.Post(ctx, 1, "note", "Noted.") })
				twice(func() error {
					return client().PostReview(ctx, forge.Review{Marker: "round", Head: r.head, Body: "One thing.", Comments: []forge.Inline{{Marker: "a", File: "app.txt", Line: 2, Body: "Loud."}}})
				})
				thread := assert.Must(client().Threads(ctx))[0].ID
				twice(func() error { return client().Reply(ctx, thread, "reply", "Soon.") })
				twice(func() error { return client().Settle(ctx, thread, "fixed", "Fixed.") })
				twice(func() error { _, err := r.merge(client(), r.head); return err })
				twice(func() error { _, err := r.repo.Propose(ctx, proposal); return err })

				main, pulls, threads := forgetest.Fetch(r, r.Forge, "main"), r.Pulls(), r.Threads(1)
				assert.Equal(r, []any{1, main.Head(), r.base}, []any{len(pulls), pulls[0].MergeCommit, main.Run("rev-parse", "HEAD~")})
				assert.Equal(r, []int{1, 1, 1, 3}, []int{len(r.Comments(1)), len(r.Reviews(1)), len(threads), len(threads[0].Posts)})
			})
		})
	}
}

func TestARetryMergesNoOtherHead(t *testing.T) {
	onEach(t, func(r *rig) {
		_, client := r.open()
		r.Network().Inject(forgetest.EveryOtherWrite(forgetest.ErrorBefore))
		r.Network().Hook(func(request forgetest.Request, _ forgetest.Moment) {
			if request.Fault != forgetest.None {
				r.push("feature", "late.txt", "late\n")
			}
		})
		r.cannotMerge(client, r.head)
	})
}

func TestARetryOverridesNoProtection(t *testing.T) {
	onEach(t, func(r *rig) {
		r.Grant(person, forgetest.Admin)
		_, client := r.open()
		r.Network().Inject(forgetest.EveryOtherWrite(forgetest.RateLimit))
		r.Network().Hook(func(request forgetest.Request, _ forgetest.Moment) {
			if request.Fault != forgetest.None {
				r.Protect("main", forgetest.Protection{Approvals: 1})
			}
		})
		r.cannotMerge(client, r.head)
	})
}
