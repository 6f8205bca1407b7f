package acp

import (
	"encoding/json"
	"slices"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/drover-sh/drover/internal/agent"
)

func (c *conn) asked(f frame) {
	if f.Method != sdk.ClientMethodSessionRequestPermission {
		c.Send(outgoing{JSONRPC: jsonRPC, ID: f.ID, Error: sdk.NewMethodNotFound(f.Method)})
		return
	}
	var request sdk.RequestPermissionRequest
	if err := json.Unmarshal(f.Params, &request); err != nil {
		c.Send(outgoing{JSONRPC: jsonRPC, ID: f.ID, Error: sdk.NewInvalidParams(err.Error())})
		return
	}
	d := c.delivery
	if d == nil || c.translator.turn == nil {
		c.respond(f.ID, permissionResponse(request.Options, agent.Decision{Reason: "no turn is running"}))
		return
	}
	if d.open = append(d.open, f.ID); d.void {
		c.voidRequests()
	}
	c.emit(c.translator.ask(request, func(decision agent.Decision) {
		i := slices.Index(d.open, f.ID)
		if i < 0 || d.interrupted {
			return
		}
		d.open = slices.Delete(d.open, i, i+1)
		respond := func() { c.respond(f.ID, permissionResponse(request.Options, decision)) }
		if decision.Allow || c.explainDenial == nil {
			respond()
			return
		}
		go func() {
			c.explainDenial(request.ToolCall.ToolCallId, decision.Reason)
			c.post(respond)
		}()
	}))
}

// voidRequests answers the delivery's open requests, and all its later ones, with "cancelled".
func (c *conn) voidRequests() {
	for _, id := range c.delivery.open {
		c.respond(id, sdk.RequestPermissionResponse{Outcome: sdk.NewRequestPermissionOutcomeCancelled()})
	}
	c.delivery.open, c.delivery.void = nil, true
}

func (c *conn) respond(id *json.RawMessage, response sdk.RequestPermissionResponse) {
	c.Send(outgoing{JSONRPC: jsonRPC, ID: id, Result: response})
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
