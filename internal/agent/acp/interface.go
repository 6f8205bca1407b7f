package acp

import (
	"slices"

	"github.com/drover-sh/drover/internal/sys/proc"
)

// Interface implements [agent.Interactive].
func (a Adapter) Interface(process proc.Spec, conversation, model string) (proc.Spec, bool) {
	profile := a.Preset.profile()
	// A command without the word, such as a wrapper's, would speak ACP at the person.
	at := slices.IndexFunc(process.Command, func(word string) bool { return slices.Contains(profile.serve, word) })
	if at < 1 {
		return process, false
	}
	process.Command = slices.Concat(process.Command[:at], process.Command[at+1:], []string{profile.resume + conversation})
	if model != "" {
		process.Command = append(process.Command, "--model="+model)
	}
	return process, true
}
