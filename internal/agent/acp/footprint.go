package acp

import (
	"slices"

	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/sys/proc"
)

// scriptedFootprint is that of drover's own scripted agent, and nothing for any other.
func scriptedFootprint(process proc.Spec) (f agent.Footprint) {
	if len(process.Command) < 2 || process.Command[1] != "scripted-agent" {
		return f
	}
	value := func(flag string) []string {
		if i := slices.Index(process.Command, flag); i >= 0 {
			return process.Command[i+1 : min(i+2, len(process.Command))]
		}
		return nil
	}
	return agent.Footprint{State: value("--state"), Inputs: value("--script")}
}
