package githubapi

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
)

func (d *restDescription) checkRequest(route route, r *http.Request) error {
	operation := d.operation(route)
	if operation.OperationID != string(route.operation) {
		return fmt.Errorf("its path is that of %s", operation.OperationID)
	}
	for name := range r.URL.Query() {
		if operation.Parameters.GetByInAndName(openapi3.ParameterInQuery, name) == nil {
			return fmt.Errorf("it has no parameter %q", name)
		}
	}
	inPath := map[string]string{}
	for _, parameter := range operation.Parameters {
		inPath[parameter.Value.Name] = r.PathValue(parameter.Value.Name)
	}
	return openapi3filter.ValidateRequest(r.Context(), &openapi3filter.RequestValidationInput{
		Request: r, PathParams: inPath, Options: &openapi3filter.Options{SkipSettingDefaults: true},
		Route: &routers.Route{Spec: d.T, PathItem: d.Paths.Value(route.path), Operation: operation},
	})
}

func (d *restDescription) checkReply(route route, answer reply) error {
	schema := d.replySchema(route, answer.status)
	if schema == nil && answer.body == nil && d.operation(route).Responses.Status(answer.status) != nil {
		return nil
	}
	if schema == nil {
		return fmt.Errorf("it has no reply with status %d", answer.status)
	}
	return checkJSON(schema, answer.body)
}

func (d *restDescription) checkError(body any) error {
	return checkJSON(d.Components.Schemas["basic-error"].Value, body)
}

func checkJSON(schema *openapi3.Schema, body any) error {
	var sent any
	if err := json.Unmarshal(encode(body), &sent); err != nil {
		return err
	}
	return schema.VisitJSON(sent, openapi3.VisitAsResponse())
}

func (d *restDescription) replySchema(route route, status int) *openapi3.Schema {
	response := d.operation(route).Responses.Status(status)
	// Whatever the token may not see is a 404, and what it may not do a 403, which only some operations list.
	if response == nil {
		response = d.Components.Responses[map[int]string{http.StatusNotFound: "not_found", http.StatusForbidden: "forbidden"}[status]]
	}
	if response == nil || response.Value.Content["application/json"] == nil {
		return nil
	}
	return response.Value.Content["application/json"].Schema.Value
}

// complete gives blank values to the hundreds of required fields about which the stand-in knows nothing.
func (d *restDescription) complete(route route, answer reply) {
	if schema := d.replySchema(route, answer.status); schema != nil {
		fill(schema, answer.body)
	}
}

func fill(schema *openapi3.Schema, value any) {
	switch value := value.(type) {
	case []object:
		for _, item := range value {
			fill(schema.Items.Value, item)
		}
	case object:
		schema = alternative(schema, value)
		for _, name := range schema.Required {
			if _, given := value[name]; !given {
				value[name] = blank(schema.Properties[name].Value)
			}
		}
		for name, field := range value {
			if property := schema.Properties[name]; property != nil {
				fill(property.Value, field)
			}
		}
	}
}

// alternative chooses the first of a schema's forms that has all of a value's fields, and allows their words.
func alternative(schema *openapi3.Schema, value object) *openapi3.Schema {
	for _, form := range slices.Concat(schema.OneOf, schema.AnyOf) {
		fits := form.Value.Type.Is(openapi3.TypeObject)
		for name, field := range value {
			property := form.Value.Properties[name]
			fits = fits && property != nil && (len(property.Value.Enum) == 0 || slices.Contains(property.Value.Enum, field))
		}
		if fits {
			return form.Value
		}
	}
	return schema
}

func blank(schema *openapi3.Schema) any {
	switch {
	case schema.Nullable:
		return nil
	case len(schema.OneOf) > 0:
		return blank(schema.OneOf[0].Value)
	case len(schema.Enum) > 0:
		return schema.Enum[0]
	case schema.Type.Is(openapi3.TypeObject):
		return object{}
	case schema.Type.Is(openapi3.TypeArray):
		return []object{}
	case schema.Type.Is(openapi3.TypeBoolean):
		return false
	case schema.Type.Is(openapi3.TypeInteger):
		return 0
	case schema.Format == "date-time":
		return "2020-01-01T00:00:00Z"
	case schema.Format == "uri":
		return "https://example.invalid/"
	default:
		return ""
	}
}
