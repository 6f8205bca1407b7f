package scripted

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"strings"

	sdk "github.com/coder/acp-go-sdk"
)

const (
	optionAllow  sdk.PermissionOptionId = "allow"
	optionReject sdk.PermissionOptionId = "reject"
)

// useTool calls work if the client allows it.
func (t *turn) useTool(ctx context.Context, kind sdk.ToolKind, title string, work func() (string, error)) error {
	id := t.startTool(ctx, kind, title)
	answer, err := t.agent.client.RequestPermission(ctx, sdk.RequestPermissionRequest{
		SessionId: t.session.id,
		ToolCall:  sdk.ToolCallUpdate{ToolCallId: id, Kind: sdk.PatchSet(kind), Title: sdk.PatchSet(title)},
		Options: []sdk.PermissionOption{
			{OptionId: optionAllow, Name: "Allow", Kind: sdk.PermissionOptionKindAllowOnce},
			{OptionId: optionReject, Name: "Reject", Kind: sdk.PermissionOptionKindRejectOnce},
		},
	})
	choice := answer.Outcome.Selected
	if err != nil || choice == nil {
		t.endTool(ctx, id, sdk.ToolCallStatusFailed, "cancelled")
		return cancelled
	}
	if choice.OptionId != optionAllow {
		reason := "denied"
		_ = answer.Meta.Get("reason", &reason) // A client need not give one.
		t.endTool(ctx, id, sdk.ToolCallStatusFailed, reason)
		return t.say(ctx, "Denied: "+title)
	}

	output, err := work()
	if before, after, edits := strings.Cut(strings.ReplaceAll(output, `\n`, "\n"), " ~> "); edits && kind == sdk.ToolKindEdit {
		content := []sdk.ToolCallContent{sdk.ToolDiffContent(title, after, before)}
		t.send(ctx, sdk.UpdateToolCall(id, sdk.WithUpdateStatus(sdk.ToolCallStatusCompleted), sdk.WithUpdateContent(content)))
		return nil
	} else if err == nil {
		t.endTool(ctx, id, sdk.ToolCallStatusCompleted, output)
		return nil
	}
	t.endTool(ctx, id, sdk.ToolCallStatusFailed, output+err.Error())
	if ctx.Err() != nil {
		return cancelled
	}
	return nil
}

func (t *turn) startTool(ctx context.Context, kind sdk.ToolKind, title string) sdk.ToolCallId {
	t.speaking = false
	id := sdk.ToolCallId(rand.Text())
	start := sdk.StartToolCall(id, title, sdk.WithStartKind(kind), sdk.WithStartStatus(sdk.ToolCallStatusPending))
	argument := "input"
	switch kind {
	case sdk.ToolKindExecute:
		argument = "command"
	case sdk.ToolKindSearch:
		argument = "query"
	case sdk.ToolKindFetch:
		argument = "url"
	case sdk.ToolKindRead, sdk.ToolKindEdit, sdk.ToolKindDelete, sdk.ToolKindMove:
		argument, start.ToolCall.Locations = "path", []sdk.ToolCallLocation{{Path: title}}
	default:
	}
	start.ToolCall.RawInput, _ = json.Marshal(map[string]string{argument: title}) // Strings always encode.
	t.send(ctx, start)
	return id
}

func (t *turn) endTool(ctx context.Context, id sdk.ToolCallId, status sdk.ToolCallStatus, output string) {
	content := []sdk.ToolCallContent{sdk.ToolContent(sdk.TextBlock(output))}
	t.send(ctx, sdk.UpdateToolCall(id, sdk.WithUpdateStatus(status), sdk.WithUpdateContent(content)))
}
