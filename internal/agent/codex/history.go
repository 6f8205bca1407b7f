package codex

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent/jsonl"
	"github.com/drover-sh/drover/internal/agent/relay"
	"github.com/drover-sh/drover/internal/rules/recovery"
)

const (
	// pageSize keeps a page far below the size at which a line loses elements.
	pageSize      = 50
	triggerPrefix = "drover:"
)

// triggerOf names a message in the record of its turn's start. The provider sees
// it too, so it is not the id itself. It must never change, or a later version
// could not find what an earlier one sent.
func triggerOf(id drover.MessageID) string {
	return triggerPrefix + uuid.NewSHA1(uuid.NameSpaceURL, []byte("drover:message:"+id)).String()
}

type itemQuery struct {
	threadRef
	Cursor    string `json:"cursor,omitempty"`
	Limit     int    `json:"limit"`
	Direction string `json:"sortDirection"`
}

type listedItem struct{ Item struct{ ClientID string } }

type itemPage struct {
	Data       []listedItem
	NextCursor string
}

// find looks for a message in a thread that has been resumed. Before that, its
// items may lag behind what the model will see.
func (c client) find(opened openedThread, id drover.MessageID) (recovery.Evidence, error) {
	query := itemQuery{threadRef: threadRef{ThreadID: opened.Thread.ID}, Limit: pageSize, Direction: "desc"}
	for {
		page, err := await[itemPage](c, "thread/items/list", query)
		if _, gone := errors.AsType[*relay.GoneError](err); gone {
			return recovery.Unclear, err
		}
		if slices.ContainsFunc(page.Data, func(l listedItem) bool { return l.Item.ClientID == string(id) }) {
			return recovery.Found, nil
		}
		if err != nil || page.NextCursor == "" || page.NextCursor == query.Cursor {
			break
		}
		query.Cursor = page.NextCursor
	}
	rollout, err := os.Open(opened.Thread.Path)
	if err != nil {
		c.log.Warn("cannot read the thread's file", "error", err)
		return recovery.Unclear, nil
	}
	defer rollout.Close()
	return searchRollout(rollout, id), nil
}

// A record is a line of the file from which Codex restores a thread.
type record struct {
	Type    string
	Payload struct {
		Type, Role  string
		Attribution struct {
			Trigger string `json:"turn_trigger"`
		} `json:"turn_attribution"`
		Metadata struct {
			Kinds []string `json:"content_item_kinds"`
		} `json:"internal_chat_message_metadata_passthrough"`
		Item struct {
			Type     string
			ClientID string `json:"client_id"`
		}
	}
}

// isPrompt tells a person's message from the context that Codex adds in their role.
func (r record) isPrompt() bool {
	return r.Type == "response_item" && r.Payload.Role == "user" &&
		slices.ContainsFunc(r.Payload.Metadata.Kinds, func(kind string) bool { return strings.HasPrefix(kind, "user.") })
}

// searchRollout settles what the items cannot. Codex writes a prompt twice,
// first for the model and then as an item, and a kill can come in between.
func searchRollout(rollout io.Reader, id drover.MessageID) recovery.Evidence {
	var (
		wanted, trigger = triggerOf(id), ""
		// unclaimed is set while the latest prompt has no name, so may be the one.
		unclaimed bool
		// sawPrompt is set once the current turn has a prompt for the model.
		sawPrompt bool
	)
	lines := jsonl.NewReader(rollout)
	for {
		line, err := lines.Next()
		if err != nil {
			if unclaimed || !errors.Is(err, io.EOF) {
				return recovery.Unclear
			}
			return recovery.Absent
		}
		var r record
		_ = json.Unmarshal(line, &r) // Codex skips a torn line too.
		switch {
		case r.Payload.Type == "task_started":
			trigger, sawPrompt = r.Payload.Attribution.Trigger, false
		case r.isPrompt() && trigger == wanted, r.Payload.Item.ClientID == string(id):
			return recovery.Found
		case r.isPrompt():
			unclaimed, sawPrompt = !strings.HasPrefix(trigger, triggerPrefix), true
		case r.Payload.Item.Type == "UserMessage":
			// An item with no prompt before it means that the format has changed.
			unclaimed = !sawPrompt
		}
	}
}
