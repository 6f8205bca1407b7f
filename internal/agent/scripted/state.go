package scripted

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

const promptsFile = "prompts.jsonl"

// A Prompt is one delivery, as the agent saw it.
type Prompt struct {
	Conversation string `json:"conversation"`
	// Text is the first block, if that is text.
	Text string `json:"text"`
	// Extras are the other blocks.
	Extras []Block `json:"extras,omitempty"`
	Model  string  `json:"model"`
	PID    int     `json:"pid"`
}

// A Block is a part of a prompt. Binary data is left out.
type Block struct {
	// MediaType is empty for a plain text block.
	MediaType string `json:"mediaType,omitempty"`
	Text      string `json:"text,omitempty"`
}

// Prompts returns every prompt that agents with this --state directory have
// received, oldest first. It may be called while they run.
func Prompts(stateDir string) ([]Prompt, error) {
	prompts, err := readLines[Prompt](filepath.Join(stateDir, promptsFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return prompts, err
}

// An entry is one change to a conversation, which is the sum of its entries.
type entry struct {
	Heard  []string `json:"heard,omitempty"`
	Said   string   `json:"said,omitempty"`
	Script []step   `json:"script,omitempty"`
	// Spent steps leave the front of the script.
	Spent   int     `json:"spent,omitempty"`
	Dollars float64 `json:"dollars,omitempty"`
}

// A conversation is what outlives a turn and, if it has a journal, the process.
type conversation struct {
	journal    string
	unfinished []step
	dollars    float64
}

func (c *conversation) record(e entry) error {
	c.apply(e)
	if c.journal == "" {
		return nil
	}
	return appendLine(c.journal, e)
}

func (c *conversation) apply(e entry) {
	if e.Script != nil {
		c.unfinished = e.Script
	}
	c.unfinished = c.unfinished[min(e.Spent, len(c.unfinished)):]
	c.dollars += e.Dollars
}

// appendLine makes a single write, so that agents can share a file.
func appendLine(path string, value any) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(f).Encode(value), f.Close())
}

// readLines leaves out a last line that is still being written.
func readLines[T any](path string) ([]T, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var values []T
	for line := range bytes.Lines(data[:bytes.LastIndexByte(data, '\n')+1]) {
		var value T
		if err := json.Unmarshal(line, &value); err != nil {
			return nil, fmt.Errorf("%s, line %d: %w", path, len(values)+1, err)
		}
		values = append(values, value)
	}
	return values, nil
}
