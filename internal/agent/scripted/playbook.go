package scripted

import (
	"fmt"
	"strings"
)

// A playbook is a script file.
type playbook []chapter

type chapter struct {
	heading string
	steps   []step
}

func parsePlaybook(source string) (playbook, error) {
	var book playbook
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

// scriptFor returns the prompt's own script, or nil if it has none.
func (book playbook) scriptFor(prompt string) ([]step, error) {
	var steps []step
	for line := range strings.Lines(prompt) {
		if line, ok := strings.CutPrefix(line, "!"); ok {
			var err error
			if steps, err = appendStep(steps, line); err != nil {
				return nil, err
			}
		}
	}
	if steps != nil {
		return steps, nil
	}
	for _, c := range book {
		if strings.Contains(prompt, c.heading) {
			return c.steps, nil
		}
	}
	return nil, nil
}
