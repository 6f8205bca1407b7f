package drover

// StopReason says why a turn ended. 90 is the provider's own filter, and 91 to
// 94 are drover's enforcement.
//
// An id from a newer version keeps its number, so that its record stays whole,
// and reads as Unknown.
type StopReason int

// The stop reasons.
const (
	StopUnknown          StopReason = 0
	StopNormal           StopReason = 1
	StopMaxTokens        StopReason = 2
	StopToolUse          StopReason = 3
	StopSessionClosed    StopReason = 4
	StopContentFilter    StopReason = 90
	StopLoopDetected     StopReason = 91
	StopBudgetExceeded   StopReason = 92
	StopPolicyBlocked    StopReason = 93
	StopIdentityRejected StopReason = 94
	StopOther            StopReason = 99
)

type stopReasonWords struct{ name, caption string }

var stopReasons = map[StopReason]stopReasonWords{
	StopUnknown:          {"Unknown", "Unknown"},
	StopNormal:           {"Stop", "Stop"},
	StopMaxTokens:        {"MaxTokens", "Length"},
	StopToolUse:          {"ToolUse", "Tool Use"},
	StopSessionClosed:    {"SessionClosed", "Session Closed"},
	StopContentFilter:    {"ContentFilter", "Content Filter"},
	StopLoopDetected:     {"LoopDetected", "Loop Detected"},
	StopBudgetExceeded:   {"BudgetExceeded", "Budget Exceeded"},
	StopPolicyBlocked:    {"PolicyBlocked", "Policy Blocked"},
	StopIdentityRejected: {"IdentityRejected", "Identity Rejected"},
	StopOther:            {"Other", "Other"},
}

// ParseStopReason reads a name or a caption. One that it does not know is
// [StopOther].
func ParseStopReason(text string) StopReason {
	for reason, words := range stopReasons {
		if text == words.name || text == words.caption {
			return reason
		}
	}
	return StopOther
}

// String returns the reason's name, such as "MaxTokens".
func (r StopReason) String() string { return r.words().name }

// Caption returns the text that records carry beside the id, such as "Length".
func (r StopReason) Caption() string { return r.words().caption }

func (r StopReason) words() stopReasonWords {
	if words, known := stopReasons[r]; known {
		return words
	}
	return stopReasons[StopUnknown]
}
