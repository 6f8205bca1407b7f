package githubapi

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"
)

func readDescription(path string) ([]byte, error) {
	_, source, _, _ := runtime.Caller(0)
	data, err := os.ReadFile(filepath.Join(filepath.Dir(source), "descriptions", "node_modules", "@octokit", path))
	if err != nil {
		return nil, fmt.Errorf("GitHub's descriptions are not installed, which `make test` does: %w", err)
	}
	return data, nil
}

// restDescription is the part of GitHub's OpenAPI document that the routes need.
type restDescription struct{ *openapi3.T }

var loadREST = sync.OnceValues(func() (*restDescription, error) {
	data, err := readDescription("openapi/generated/api.github.com.json")
	if err != nil {
		return nil, err
	}
	cut := excerpt{components: map[string]object{}}
	if err := json.Unmarshal(data, &cut.whole); err != nil {
		return nil, err
	}
	paths := map[string]object{}
	for _, route := range routes() {
		method := strings.ToLower(route.method)
		if paths[route.path] == nil {
			paths[route.path] = object{}
		}
		paths[route.path][method] = cut.take(cut.whole.Paths[route.path][method])
	}
	if cut.err != nil {
		return nil, cut.err
	}
	document, err := openapi3.NewLoader().LoadFromData(encode(object{
		"openapi": cut.whole.OpenAPI, "paths": paths, "components": cut.components,
	}))
	if err != nil {
		return nil, err
	}
	description := &restDescription{document}
	description.amend()
	return description, nil
})

// amend adds what GitHub does and its description leaves out, and mends what the closing of its objects broke.
func (d *restDescription) amend() {
	// A pull request outlives its fork.
	for _, name := range []string{"pull-request", "pull-request-simple"} {
		head := d.Components.Schemas[name].Value.Properties["head"].Value
		repository := *head.Properties["repo"].Value
		repository.Nullable = true
		head.Properties["repo"] = repository.NewRef()
	}
	// No rule fits two closed objects at once. The second has only optional fields, which name its ruleset.
	forms := d.Components.Schemas["repository-rule-detailed"].Value.OneOf
	for i, form := range forms {
		forms[i] = form.Value.AllOf[0]
	}
	// A reply can be refused like any other comment.
	for _, route := range routes() {
		if route.operation == PostReply {
			d.operation(route).Responses.Set(fmt.Sprint(http.StatusUnprocessableEntity), d.Components.Responses["validation_failed"])
		}
	}
}

func (d *restDescription) operation(route route) *openapi3.Operation {
	return d.Paths.Value(route.path).GetOperation(route.method)
}

// An excerpt gathers what some operations refer to, and leaves the rest of the document unparsed.
type excerpt struct {
	whole struct {
		OpenAPI           string
		Paths, Components map[string]map[string]json.RawMessage
	}
	components map[string]object
	err        error
}

func (e *excerpt) take(raw json.RawMessage) any {
	var value any
	if err := json.Unmarshal(raw, &value); err != nil {
		e.err = fmt.Errorf("the description lacks an operation or a component: %w", err)
	}
	e.visit(value)
	return value
}

func (e *excerpt) visit(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			e.visit(item)
		}
	case object:
		delete(value, "examples")
		if ref, ok := value["$ref"].(string); ok {
			e.follow(ref)
		}
		// GitHub leaves its objects open, so a field that we misspelt would pass.
		if value["type"] == "object" && value["properties"] != nil && value["additionalProperties"] == nil {
			value["additionalProperties"] = false
		}
		for _, item := range value {
			e.visit(item)
		}
	}
}

func (e *excerpt) follow(ref string) {
	kind, name, _ := strings.Cut(strings.TrimPrefix(ref, "#/components/"), "/")
	if e.components[kind] == nil {
		e.components[kind] = object{}
	}
	if _, seen := e.components[kind][name]; !seen {
		e.components[kind][name] = nil // It may refer to itself.
		e.components[kind][name] = e.take(e.whole.Components[kind][name])
	}
}
