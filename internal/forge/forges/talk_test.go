package forges_test

import (
	"fmt"
	"testing"

	"github.com/drover-sh/drover/e2e/forgetest"
	"github.com/drover-sh/drover/internal/forge"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func TestRemarksSayWhoCanWrite(t *testing.T) {
	for _, access := range []forgetest.Access{forgetest.Write, forgetest.Admin} {
		t.Run(string(access), func(t *testing.T) {
			onEach(t, func(r *rig) {
				r.Grant(person, access)
				number, client := r.open()
				for _, user := range []forgetest.User{colleague, reader, stranger, forgetest.Bot} {
					r.Comment(user, number, "Hello.")
				}
				r.Comment(person, number, "By hand.")
				assert.NoError(r, r.repo.Post(r.Context(), number, "note", "By drover."))
				r.Review(reader, number, forgetest.RequestChanges, "Never.")
				r.Review(reader, number, forgetest.Approve, "")
				r.Review(colleague, number, forgetest.RequestChanges, "Quieter.")

				var comments []forge.Comment
				var trusted []bool
				ids := map[string]bool{}
				for _, remark := range assert.Must(client.Remarks(r.Context())) {
					comment := remark.Comments[0]
					comments, ids[comment.ID] = append(comments, comment), remark.Remark
					trusted = append(trusted, comment.Trusted([]string{string(forgetest.Bot)}))
				}
				assert.Equal(r, []said{
					{colleague, "Hello.", true},
					{reader, "Hello.", false},
					{stranger, "Hello.", false},
					{forgetest.Bot, "Hello.", false},
					{person, "By hand.", true},
					{colleague, "Requests changes: Quieter.", true},
				}, saidIn(comments))
				assert.Equal(r, []bool{true, false, false, true, true, true}, trusted)
				assert.Equal(r, []any{len(comments), false}, []any{len(ids), comments[3].Trusted(nil)})

				all := assert.Must(r.repo.Comments(r.Context(), number))
				assert.Equal(r, []any{6, comments[0].ID, false, true}, []any{len(all), all[0].ID, all[4].Marked(), all[5].Has("note")})
			})
		})
	}
}

func TestThreadsAreAnsweredAndSettled(t *testing.T) {
	onEach(t, func(r *rig) {
		ctx := r.Context()
		number, client := r.open()
		r.CommentOnLine(colleague, number, "app.txt", 2, "Why?")
		r.CommentOnLine(stranger, number, "app.txt", 2, "Indeed.")
		assert.NoError(r, client.PostReview(ctx, forge.Review{Marker: "round", Head: r.head, Body: "Two things.", Comments: []forge.Inline{
			{Marker: "a", File: "app.txt", Line: 3, Body: "First."},
			{Marker: "b", File: "app.txt", Line: 3, Body: "Second."},
			{Marker: "c", Body: "Nowhere."},
		}}))
		assert.Contains(r, r.Reviews(number)[0].Body, "Two things.", "Nowhere.")
		threads := assert.Must(client.Threads(ctx))
		assert.Equal(r, []any{3, "app.txt", 2}, []any{len(threads), threads[0].File, threads[0].Line})

		// The fix takes the lines away.
		r.push("feature", "app.txt", "ONE\n")
		for range 2 {
			assert.NoError(r, client.Reply(ctx, threads[0].ID, "reply", "Because."))
			assert.NoError(r, client.Settle(ctx, threads[1].ID, "fixed", "Fixed."))
		}
		threads = assert.Must(client.Threads(ctx))
		assert.Equal(r, []any{3, false, true, false}, []any{len(threads), threads[0].Resolved, threads[1].Resolved, threads[2].Resolved})
		assert.Equal(r, []said{{colleague, "Why?", true}, {stranger, "Indeed.", false}, {person, marked("Because.", "reply"), true}}, saidIn(threads[0].Comments))
		assert.Equal(r, []any{2, true, 1}, []any{len(threads[1].Comments), threads[1].Comments[1].Has("fixed"), len(threads[2].Comments)})
		assert.Equal(r, 0, len(assert.Must(client.Remarks(ctx))))
	})
}

func TestLongListsAreReadWhole(t *testing.T) {
	onEach(t, func(r *rig) {
		const many = 102
		number, _ := r.open()
		for i := range many {
			r.Comment(stranger, number, fmt.Sprint(i))
			r.SetStatus(r.head, forgetest.Status{Name: fmt.Sprint("check-", i), State: "passed"})
		}
		for range 2 {
			assert.NoError(r, r.repo.Post(r.Context(), number, "note", "Noted."))
		}
		comments := assert.Must(r.repo.Comments(r.Context(), number))
		assert.Equal(r, []any{many + 1, fmt.Sprint(many - 1)}, []any{len(comments), comments[many-1].Body})
		assert.Equal(r, many, len(assert.Must(r.repo.Runs(r.Context(), r.head))))
	})
}
