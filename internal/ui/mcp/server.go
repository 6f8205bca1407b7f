// Package mcp lets an agent hand work to drover. It is a thin client of the API, which makes every decision.
package mcp

import (
	"context"
	"io"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/sys/version"
)

const (
	// patience is below the minute after which most clients give a call up.
	patience      = 45 * time.Second
	progressEvery = 5 * time.Second
)

const (
	forPersons = "drover has coding agents do tasks unattended, each on its own git branch, and checks their work. " +
		"Use it when the person wants work done later or in the background. The person lands the results themselves, or their settings do."
	forParents = "You may split your task into subtasks, which other agents do in parallel. Send them all, and then end your turn. " +
		"drover lands their work on your branch, and continues you with a summary of each."
)

// A Server has the tools.
type Server struct {
	Client *drover.Client
	// Parent is set for the agent of a task that may delegate. The tools are then about its subtasks.
	Parent string
}

// Serve speaks MCP until the input ends.
func (s Server) Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	instructions, send, wait := forPersons, sendTask, waitTask
	if s.Parent != "" {
		instructions, send, wait = forParents, sendSubtask, waitSubtask
	}
	server := sdk.NewServer(&sdk.Implementation{Name: agent.ServerName, Version: version.String()}, &sdk.ServerOptions{Instructions: instructions})
	reads := &sdk.ToolAnnotations{ReadOnlyHint: true, OpenWorldHint: new(false)}
	acts := &sdk.ToolAnnotations{IdempotentHint: true, DestructiveHint: new(false), OpenWorldHint: new(false)}
	sdk.AddTool(server, &sdk.Tool{Name: "send_task", Description: send, Annotations: acts, InputSchema: sendSchema()}, s.send)
	sdk.AddTool(server, &sdk.Tool{Name: "list_tasks", Description: "List the tasks, with the state of each.", Annotations: reads}, s.list)
	sdk.AddTool(server, &sdk.Tool{Name: "wait_task", Description: wait, Annotations: reads}, s.wait)
	sdk.AddTool(server, &sdk.Tool{Name: "show_diff", Description: "Show what a task has committed to its branch.", Annotations: reads}, s.diff)
	sdk.AddTool(server, &sdk.Tool{Name: "stop_task", Description: "Stop a task's agent. What it has done stays on its branch.", Annotations: acts}, s.stop)
	// JSON may spell each byte of a prompt with six.
	return server.Run(ctx, &sdk.IOTransport{Reader: io.NopCloser(in), Writer: unclosed{out}, MaxLineLength: 7 * drover.MaxPromptBytes})
}

type unclosed struct{ io.Writer }

func (unclosed) Close() error { return nil }
