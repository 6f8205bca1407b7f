package cli

import (
	"testing"

	"github.com/spf13/cobra"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func TestEachCommandIsOneBatchUnlessItRepeatsAnID(t *testing.T) {
	send := func(id drover.MessageID, args ...string) drover.Batch {
		var flags budgetFlags
		cmd, requests := &cobra.Command{}, []drover.Request{{}, {ID: id}}
		flags.addBatchTo(cmd)
		assert.NoError(t, cmd.ParseFlags(args))
		flags.makeBatch(requests)
		assert.Equal(t, requests[0].Batch, requests[1].Batch)
		return requests[0].Batch
	}
	assert.Equal(t, drover.Batch{}, send("m"))
	assert.Equal(t, drover.Batch{ID: "m", Budget: drover.Budget{CostMicroUSD: 30e6, PerTool: map[string]int64{"bash": 5}}},
		send("m", "--batch-max-cost=30", "--batch-max-tool=Bash=5"))
	first := send("", "--batch-max-cost=30")
	assert.Equal(t, false, first.ID == send("", "--batch-max-cost=30").ID)
}
