package cluster_test

import (
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/audit"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/daemon/daemontest"
	"github.com/drover-sh/drover/internal/store/pgtest"
	"github.com/drover-sh/drover/internal/sys/assert"
)

// The fixture is what `pg_dump --inserts --no-owner` printed of a fleet that the release with schema 8 ran. Its
// hosts a and b have left. The session done is on a, unplaced waits for b, and follower comes after that.
// A release that changes what is stored adds a fixture. None is ever rewritten.
const (
	fixture       = "testdata/format-8.sql.gz"
	fixtureEvents = 16
	fixtureTrail  = 6
)

func loadFixture(server *pgtest.Server, dir string) (database string) {
	file := assert.Must(os.Open(fixture))
	defer file.Close()
	database = server.NewDatabase()
	server.Exec(database, string(assert.Must(io.ReadAll(assert.Must(gzip.NewReader(file))))))
	server.Exec(database, fmt.Sprintf(`UPDATE sessions SET record = replace(record, '"/srv"', '%q')`, dir))
	return database
}

func TestTheReleasedFleetOpensWholeAndCarriesOn(t *testing.T) {
	t.Parallel()
	server, b := pgtest.Start(t), daemontest.New(t)
	database := loadFixture(server, b.Box.Work)
	b.Fleet = config.Fleet{Database: pgtest.URL(server.Address, database), Name: "b", Lease: time.Hour}
	client, ctx := b.Start().Client, b.Context()

	first := b.Wait(drover.OutcomeCompleted, "first")
	assert.Equal(t, []any{"All done.", drover.Usage{Tokens: 1200, CostMicroUSD: 250_000, ToolCalls: 1}}, []any{first.Text, first.Usage})
	assert.Equal(t, []string{"placed", "followed"}, []string{b.Wait(drover.OutcomeCompleted, "waits").Text, b.Wait(drover.OutcomeCompleted, "follows").Text})
	assert.Equal(t, []any{"mate", true, 42}, []any{
		assert.Must(client.Tokens(ctx))[0].Holder, assert.Must(client.Schedule(ctx, "yearly")).Paused, assert.Must(client.Status(ctx, false)).Continue.Limit,
	})
	assert.Equal(t, 1, server.Count(database, `SELECT count(*) FROM account_days WHERE day = '2026-12-31' AND record::json ->> 'costMicroUsd' = '250000'`))

	// A cursor from the release still means what it did.
	count := func(after drover.Cursor) (n int) {
		for _, err := range client.Events(ctx, drover.EventQuery{After: after}) {
			assert.NoError(t, err)
			n++
		}
		return n
	}
	assert.Must(client.CloseSession(ctx, "done"))
	later := count(drover.Cursor(fmt.Sprint(fixtureEvents)))
	assert.Equal(t, []any{true, fixtureEvents}, []any{later > 0, count("") - later})

	var trail strings.Builder
	for line, err := range client.Audit(ctx, "done") {
		assert.NoError(t, err)
		trail.WriteString(string(line) + "\n")
	}
	key := assert.Must(audit.ParseKey(assert.Must(client.AuditKey(ctx)).PublicKey))
	receipt := assert.Must(audit.Verify(strings.NewReader(trail.String()), string(assert.Must(client.AuditReceipt(ctx, "done")).Raw), key))
	assert.Equal(t, fixtureTrail+1, receipt.Length)
}
