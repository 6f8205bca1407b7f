package scripted

import (
	"fmt"
	"strings"
)

const anyPrompt = "*"

// A playbook finds the script for a prompt.
type playbook struct {
	chapters []chapter
	// ignoreSteps is for prompts that quote text, which may have a "!" anywhere.
	ignoreSteps bool
}

type chapter struct {
	heading string
	steps   []step
}

func parseChapters(source string) ([]chapter, error) {
	var book []chapter
	for i, line := range strings.Split(source, "\n") {
		line = strings.TrimSpace(line)
		if line == "" {
			continue
		}
		if strings.HasPrefix(line, "#") {
			book = append(book, chapter{heading: strings.TrimSpace(strings.TrimLeft(line, "#"))})
			continue
		}
		if len(book) == 0 {
			return nil, fmt.Errorf(`line %d: a step comes before any heading; put "# TEXT" above it`, i+1)
		}
		last := &book[len(book)-1]
		var err error
		if last.steps, err = appendStep(last.steps, line); err != nil {
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		}
	}
	return book, nil
}

// stepsIn returns the steps that a prompt brings, or nil.
func stepsIn(prompt string) ([]step, error) {
	var steps []step
	for line := range strings.Lines(prompt) {
		if line, ok := strings.CutPrefix(line, "!"); ok {
			var err error
			if steps, err = appendStep(steps, line); err != nil {
				return nil, err
			}
		}
	}
	return steps, nil
}

// scriptFor returns the prompt's own script, or nil if it has none.
func (book playbook) scriptFor(prompt string) ([]step, error) {
	if !book.ignoreSteps {
		if steps, err := stepsIn(prompt); steps != nil || err != nil {
			return steps, err
		}
	}
	firstLine, _, _ := strings.Cut(prompt, "\n")
	for _, part := range []string{firstLine, prompt} {
		for _, c := range book.chapters {
			if c.heading != anyPrompt && strings.Contains(part, c.heading) {
				return c.steps, nil
			}
		}
	}
	return nil, nil
}

// fallback is for a prompt that has no script and finds none unfinished.
func (book playbook) fallback(prompt string) []step {
	for _, c := range book.chapters {
		if c.heading == anyPrompt && c.steps != nil {
			return c.steps
		}
	}
	return []step{{Verb: verbSay, Text: "echo: " + prompt}}
}
