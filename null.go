package drover

import "encoding/json"

// OptionalText is a string that is null in JSON when it is empty.
type OptionalText string

// MarshalJSON implements [json.Marshaler].
func (t OptionalText) MarshalJSON() ([]byte, error) { return nullIfEmpty(t) }

func nullIfEmpty[T ~string](value T) ([]byte, error) {
	if value == "" {
		return []byte("null"), nil
	}
	return json.Marshal(string(value))
}
