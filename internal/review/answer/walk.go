package answer

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
)

const maxNesting = 64

// errMalformed is the one error of [walk] that a brace in ordinary prose can cause.
var errMalformed = errors.New("the JSON is malformed")

// walk checks the JSON value at the start of text. It returns how far it got and,
// for an object, its folded keys.
func walk(text string) (length int, keys map[string]bool, err error) {
	tokens := json.NewDecoder(strings.NewReader(text))
	tokens.UseNumber()
	keys, err = walkValue(tokens, 1)
	return int(tokens.InputOffset()), keys, err
}

func walkValue(tokens *json.Decoder, depth int) (map[string]bool, error) {
	token, err := nextToken(tokens)
	opening, nests := token.(json.Delim)
	if err != nil || !nests {
		return nil, err
	}
	if depth > maxNesting {
		return nil, fmt.Errorf("the JSON is nested deeper than %d", maxNesting)
	}

	keys := map[string]bool{}
	for tokens.More() {
		if opening == '{' {
			if token, err = nextToken(tokens); err != nil {
				return nil, err
			}
			key, _ := token.(string)
			if keys[fold(key)] {
				return nil, fmt.Errorf("the key %q is repeated", brief(key))
			}
			keys[fold(key)] = true
		}
		if _, err := walkValue(tokens, depth+1); err != nil {
			return nil, err
		}
	}
	_, err = nextToken(tokens)
	return keys, err
}

func nextToken(tokens *json.Decoder) (json.Token, error) {
	token, err := tokens.Token()
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return nil, errors.New("the JSON is cut off")
	case err != nil:
		return nil, fmt.Errorf("%w (%w)", errMalformed, err)
	}
	return token, nil
}
