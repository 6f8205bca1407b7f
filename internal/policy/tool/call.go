// Package tool describes a tool call in full, in the same words for every agent.
// [drover.ToolCall] is its short form for people.
package tool

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"

	"github.com/drover-sh/drover"
)

// A Call is what the guards see. It may hold secrets, and is never stored.
type Call struct {
	// Name is the agent's own. An MCP tool's is mcp__SERVER__TOOL.
	Name string
	Kind drover.ToolKind
	// Command is the shell text of a call of kind execute.
	Command string
	// Dir is where the call runs, if the agent says. It and Paths may be relative.
	Dir string
	// Paths are the files and folders that a call of another kind touches.
	Paths []string
	// Input is the other arguments, as JSON with sorted keys. It leaves out those
	// that change nothing of what the call does, such as a description.
	Input string
	// Partial is set when Command or Paths are not known whole.
	Partial bool
	// Thread tells a subagent's calls from the others'. It is empty for the agent's own.
	Thread string
}

// Digest is the same for two calls only if they would do the same.
func (c Call) Digest() string {
	whole := make([]byte, 0, 512)
	for _, parts := range [][]string{{c.Name, string(c.Kind), c.Command, c.Dir, c.Input}, c.Paths} {
		for _, part := range parts {
			whole = append(binary.BigEndian.AppendUint64(whole, uint64(len(part))), part...)
		}
	}
	sum := sha256.Sum256(whole)
	return hex.EncodeToString(sum[:])
}
