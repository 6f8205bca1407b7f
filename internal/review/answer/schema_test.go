package answer

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/drover-sh/drover"
)

// A node has the only keywords that the schemas may use.
type node struct {
	Type                 any
	Enum                 []any
	Items                *node
	Properties           map[string]node
	Required             []string
	AdditionalProperties *bool
}

// samples has a sound value for each plain property, in an answer about one cluster or thread.
var samples = map[string]any{
	"summary": "s", "file": "a.go", "line": 1, "recommendation": "r",
	"index": 0, "rationale": "r", "criterion": "c", "title": "t", "body": "b", "duplicateOf": 0,
	"threadId": "F1", "fixingCommitSha": "abc1234", "validation": "v",
}

// values returns every combination of enum values, nulls, and lists of none or one.
// On the way, it checks the rules of strict mode.
func (n node) values(t *testing.T, name string) []any {
	var values []any
	switch {
	case n.Enum != nil:
		values = n.Enum
	case n.Items != nil:
		values = []any{[]any{}}
		for _, item := range n.Items.values(t, name) {
			values = append(values, []any{item})
		}
	case n.Properties != nil:
		if !slices.Equal(slices.Sorted(slices.Values(n.Required)), slices.Sorted(maps.Keys(n.Properties))) ||
			n.AdditionalProperties == nil || *n.AdditionalProperties {
			t.Errorf("%s must require each property, and allow no other", name)
		}
		values = []any{map[string]any{}}
		for key, property := range n.Properties {
			var longer []any
			for _, value := range property.values(t, key) {
				for _, partial := range values {
					object := maps.Clone(partial.(map[string]any))
					object[key] = value
					longer = append(longer, object)
				}
			}
			values = longer
		}
	default:
		values = []any{samples[name]}
	}
	if types, _ := n.Type.([]any); slices.Contains(types, "null") {
		values = append(values, nil)
	}
	return values
}

func TestReadersAcceptWhatSchemasAllow(t *testing.T) {
	for _, c := range []struct {
		role drover.Role
		read func(string) error
		// inconsistent are pairs of texts that cannot be in one answer.
		inconsistent [][2]string
		accepted     int
	}{
		{
			drover.RoleReviewer, func(s string) error { _, err := Review(s); return err },
			[][2]string{{`"clean"`, `"severity"`}, {`"findings_present"`, "[]"}},
			1 + 5*2*2*2,
		},
		{
			drover.RoleJudge, func(s string) error { _, err := Judgement(s, 1); return err },
			[][2]string{{"[]", ""}, {`"defer"`, `"followUpDraft":null`}},
			(3*2 - 1) * 2 * 2,
		},
		{
			drover.RoleFixer, func(s string) error { _, err := Handoff(s, []string{"F1"}); return err },
			[][2]string{{"[]", ""}},
			3 * 2 * 2,
		},
	} {
		root, schema := compile(t, c.role)
		var accepted int
		for _, value := range root.values(t, string(c.role)) {
			encoded, _ := json.Marshal(value)
			reply := string(encoded)
			if err := schema.Validate(value); err != nil {
				t.Errorf("%s: %v", reply, err)
			}
			consistent := !slices.ContainsFunc(c.inconsistent, func(pair [2]string) bool {
				return strings.Contains(reply, pair[0]) && strings.Contains(reply, pair[1])
			})
			if err := c.read(reply); (err == nil) != consistent {
				t.Errorf("%s: got %v", reply, err)
			} else if consistent {
				accepted++
			}
		}
		if accepted != c.accepted {
			t.Errorf("%s: %d answers were accepted; want %d", c.role, accepted, c.accepted)
		}
	}
}

func compile(t *testing.T, role drover.Role) (node, *jsonschema.Schema) {
	t.Helper()
	var root node
	strict := json.NewDecoder(bytes.NewReader(Schema(role)))
	strict.DisallowUnknownFields()
	if err := strict.Decode(&root); err != nil || root.Type != "object" {
		t.Fatalf("%s: got %v, %v; want an object", role, root.Type, err)
	}
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(Schema(role)))
	if err != nil {
		t.Fatal(err)
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("urn:answer", document); err != nil {
		t.Fatal(err)
	}
	return root, compiler.MustCompile("urn:answer")
}
