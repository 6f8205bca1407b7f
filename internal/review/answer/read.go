// Package answer reads what reviewers, judges and fixers say. It forgives how an
// answer is wrapped, and never guesses what it means. Each error is a short clause
// that can be quoted back to the model.
package answer

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
)

// read finds every answer in a reply. They must all be valid and say the same, so
// that an example cannot pass for the real one.
func read[Wire, Meaning any](reply string, want shape, interpret func(Wire) (Meaning, error)) (Meaning, error) {
	var none, agreed Meaning
	if strings.TrimSpace(reply) == "" {
		return none, errors.New("the reply has no answer in it")
	}
	candidates, err := want.find(reply, true)
	if err != nil {
		return none, err
	}
	if len(candidates) == 0 {
		return none, fmt.Errorf("the reply has no JSON object with the key %q", want.keys[0])
	}
	for i, candidate := range candidates {
		var wire Wire
		if err := json.Unmarshal([]byte(candidate), &wire); err != nil {
			return none, withoutGoTypes(err)
		}
		meaning, err := interpret(wire)
		if err != nil {
			return none, err
		}
		if i > 0 && !reflect.DeepEqual(meaning, agreed) {
			return none, errors.New("the reply has several answers that disagree")
		}
		agreed = meaning
	}
	return agreed, nil
}

func withoutGoTypes(err error) error {
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%q has a JSON %s, which is the wrong type", wrong.Field, wrong.Value)
	}
	return err
}
