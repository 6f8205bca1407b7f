package rejection

import (
	"encoding/json"
	"strings"

	"github.com/drover-sh/drover"
)

// A Record is the part of a message's JSON that tells of a rejection. Another
// version or another host may have written it, so any field may have any type.
type Record struct {
	Reason    json.RawMessage `json:"reason"`
	Rejection json.RawMessage `json:"rejection"`
}

// Read says what a record's rejection is. The typed fact outranks the reason.
func Read(record Record) drover.Rejection {
	var fact map[string]json.RawMessage
	if json.Unmarshal(record.Rejection, &fact) == nil && fact != nil {
		kind := drover.RejectionKind(stringIn(fact["kind"]))
		if e, known := place(kind); known {
			return e.fact(kind)
		}
		// A newer version wrote it. Nothing says that anybody failed.
		return drover.Rejection{Category: drover.CategoryUndelivered}
	}
	kind := markedKind(stringIn(record.Reason))
	if e, known := place(kind); known {
		return e.fact(kind)
	}
	return drover.Rejection{Category: drover.CategoryContent, Verdict: failure}
}

// markedKind reads the markers that Orca's journals hold in place of a fact.
func markedKind(reason string) drover.RejectionKind {
	if strings.HasPrefix(reason, "provider_write_failed: ") {
		return drover.RejectedWriteFailed
	}
	return map[string]drover.RejectionKind{
		"provider_write_failed":                    drover.RejectedWriteFailed,
		"provider_cancelled_before_start":          drover.RejectedCancelled,
		"host_restarted_before_delivery":           drover.RejectedHostRestarted,
		"provider_closed_before_delivery":          drover.RejectedChatClosed,
		"not_delivered":                            drover.RejectedNotDelivered,
		"claude structured dispatch queue is full": drover.RejectedQueueFull,
		"codex structured dispatch queue is full":  drover.RejectedQueueFull,
	}[reason]
}

func stringIn(value json.RawMessage) string {
	var s string
	if json.Unmarshal(value, &s) != nil {
		return ""
	}
	return s
}
