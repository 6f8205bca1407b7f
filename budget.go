package drover

// NoLimit in a field of a [Budget] lifts the limit that would apply otherwise.
const NoLimit = -1

// A Budget bounds what work may spend. A zero field leaves that limit to the
// config. Where that sets none either, a message may spend $50, 6 hours of work
// and 2,000 tool calls.
type Budget struct {
	Tokens       int64 `json:"tokens,omitempty" minimum:"-1" doc:"-1 lifts the limit"`
	CostMicroUSD int64 `json:"costMicroUsd,omitempty" minimum:"-1" doc:"-1 lifts the limit"`
	ToolCalls    int64 `json:"toolCalls,omitempty" minimum:"-1" doc:"-1 lifts the limit"`
	// PerTool bounds the calls of one tool, by its name or its [ToolKind].
	PerTool map[string]int64 `json:"perTool,omitempty"`
	// WorkMs bounds working time. Waiting for a limit or a person is not work.
	WorkMs int64 `json:"workMs,omitempty" minimum:"-1" doc:"-1 lifts the limit"`
}

// A Raise gives a session's work a larger budget. Its limits are new totals, and not amounts to add.
type Raise struct {
	// Budget raises the budget that halted the session. If none did, it raises that of the current
	// message.
	Budget        Budget `json:"budget,omitzero"`
	SessionBudget Budget `json:"sessionBudget,omitzero"`
	// BatchBudget raises that of the session's [Batch].
	BatchBudget Budget `json:"batchBudget,omitzero"`
}

// A Batch is a group of sessions that share one budget, with all their later messages and their reviews.
type Batch struct {
	// ID is the same in each request of the batch, and in no other.
	ID string `json:"id"`
	// Budget is taken from the first request that names the ID. After that, only a [Raise] changes it.
	Budget Budget `json:"budget"`
}

// IsZero reports whether the budget neither sets nor lifts a limit.
func (b Budget) IsZero() bool {
	return b.Tokens == 0 && b.CostMicroUSD == 0 && b.ToolCalls == 0 && b.WorkMs == 0 && len(b.PerTool) == 0
}
