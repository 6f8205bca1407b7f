package drover

// A Budget bounds what work may spend. A zero field sets no limit.
type Budget struct {
	Tokens       int64 `json:"tokens,omitempty" minimum:"0"`
	CostMicroUSD int64 `json:"costMicroUsd,omitempty" minimum:"0"`
	ToolCalls    int64 `json:"toolCalls,omitempty" minimum:"0"`
	// PerTool bounds the calls of one tool, by its name or its [ToolKind].
	PerTool map[string]int64 `json:"perTool,omitempty"`
	// WorkMs bounds working time. Waiting for a limit or a person is not work.
	WorkMs int64 `json:"workMs,omitempty" minimum:"0"`
}

// IsZero reports whether the budget sets no limit at all.
func (b Budget) IsZero() bool {
	return b.Tokens == 0 && b.CostMicroUSD == 0 && b.ToolCalls == 0 && b.WorkMs == 0 && len(b.PerTool) == 0
}
