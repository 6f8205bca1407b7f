package acp

import (
	"context"
	"encoding/json"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/drover-sh/drover/internal/agent"
)

func (c *conn) asked(method string, params json.RawMessage) responder {
	if method != sdk.ClientMethodSessionRequestPermission {
		return respondNow(nil, sdk.NewMethodNotFound(method))
	}
	var request sdk.RequestPermissionRequest
	if err := json.Unmarshal(params, &request); err != nil {
		return respondNow(nil, sdk.NewInvalidParams(err.Error()))
	}

	decisions := make(chan agent.Decision, 1)
	var d *delivery
	c.translate(func(t *translator) []agent.Event {
		if t.turn != nil {
			d = c.latest
		}
		return t.ask(request, func(decision agent.Decision) { decisions <- decision })
	})
	if d == nil {
		return respondNow(permissionResponse(request.Options, agent.Decision{Reason: "no turn is running"}), nil)
	}
	return func(ctx context.Context) (any, *sdk.RequestError) {
		select {
		case decision := <-decisions:
			if !isClosed(d.interrupted) && !isClosed(d.void) {
				if !decision.Allow && c.explainDenial != nil {
					c.explainDenial(ctx, request.ToolCall.ToolCallId, decision.Reason)
				}
				return permissionResponse(request.Options, decision), nil
			}
			<-d.void
		case <-d.void:
		case <-ctx.Done():
		}
		return sdk.RequestPermissionResponse{Outcome: sdk.NewRequestPermissionOutcomeCancelled()}, nil
	}
}

func respondNow(result any, err *sdk.RequestError) responder {
	return func(context.Context) (any, *sdk.RequestError) { return result, err }
}

// permissionResponse prefers the options that leave the agent asking next time.
func permissionResponse(options []sdk.PermissionOption, decision agent.Decision) sdk.RequestPermissionResponse {
	response := sdk.RequestPermissionResponse{Outcome: sdk.NewRequestPermissionOutcomeCancelled()}
	kinds := []sdk.PermissionOptionKind{sdk.PermissionOptionKindAllowOnce, sdk.PermissionOptionKindAllowAlways}
	if !decision.Allow {
		kinds = []sdk.PermissionOptionKind{sdk.PermissionOptionKindRejectOnce, sdk.PermissionOptionKindRejectAlways}
		// ACP has no field for a reason. A string always encodes.
		_ = response.Meta.Set("reason", decision.Reason)
	}
	for _, kind := range kinds {
		for _, option := range options {
			if option.Kind == kind {
				response.Outcome = sdk.NewRequestPermissionOutcomeSelected(option.OptionId)
				return response
			}
		}
	}
	return response
}
