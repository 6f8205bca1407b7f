package acp

import (
	"math"

	sdk "github.com/coder/acp-go-sdk"
)

// maxDollars keeps an absurd figure from overflowing a count of micro-dollars.
const maxDollars = 1e9

// A meter turns a conversation's running cost into what has been spent since.
type meter struct {
	counted int64
	// running is set from the first turn on. A reading before that is history.
	running bool
}

// read returns new micro-dollars. Between turns they wait for the next reading.
func (m *meter) read(cost *sdk.Cost, inTurn bool) int64 {
	if cost == nil || cost.Currency != "USD" || cost.Amount < 0 || cost.Amount > maxDollars {
		return 0
	}
	total := int64(math.Round(cost.Amount * 1e6))
	switch {
	case !m.running:
		m.counted = total
	case inTurn && total > m.counted:
		spent := total - m.counted
		m.counted = total
		return spent
	}
	return 0
}
