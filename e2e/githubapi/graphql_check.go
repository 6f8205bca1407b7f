package githubapi

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"
)

// graphQLDescription is GitHub's GraphQL schema.
type graphQLDescription struct{ *ast.Schema }

var loadGraphQL = sync.OnceValues(func() (*graphQLDescription, error) {
	data, err := readDescription("graphql-schema/schema.graphql")
	if err != nil {
		return nil, err
	}
	schema, err := gqlparser.LoadSchema(&ast.Source{Name: "schema.graphql", Input: string(data)})
	return &graphQLDescription{schema}, err
})

type graphQLRequest struct {
	*ast.OperationDefinition
	variables object
}

// parse checks a request's query and variables.
func (d *graphQLDescription) parse(body []byte) (graphQLRequest, error) {
	var sent struct {
		Query     string
		Variables object
	}
	if err := json.Unmarshal(body, &sent); err != nil {
		return graphQLRequest{}, err
	}
	document, problems := gqlparser.LoadQueryWithRules(d.Schema, sent.Query, nil)
	if len(problems) > 0 {
		return graphQLRequest{}, problems
	}
	if len(document.Operations) != 1 {
		return graphQLRequest{}, errors.New("a request needs one operation")
	}
	operation := document.Operations[0]
	declared := ast.FieldList{}
	for _, variable := range operation.VariableDefinitions {
		declared = append(declared, &ast.FieldDefinition{Name: variable.Variable, Type: variable.Type, DefaultValue: variable.DefaultValue})
	}
	return graphQLRequest{operation, sent.Variables}, d.checkInputs(declared, sent.Variables)
}

func (d *graphQLDescription) checkInputs(declared ast.FieldList, given object) error {
	for name := range given {
		if declared.ForName(name) == nil {
			return fmt.Errorf("%s is not declared", name)
		}
	}
	for _, field := range declared {
		if value, ok := given[field.Name]; ok || field.DefaultValue == nil {
			if err := d.checkValue(field.Type, value, nil); err != nil {
				return fmt.Errorf("%s: %w", field.Name, err)
			}
		}
	}
	return nil
}

// checkReply checks a reply's data as it is sent, without the stand-in's own idea of its types.
func (d *graphQLDescription) checkReply(request graphQLRequest, data []byte) error {
	var sent any
	if err := json.Unmarshal(data, &sent); err != nil {
		return err
	}
	root := d.Query
	if request.Operation == ast.Mutation {
		root = d.Mutation
	}
	return d.checkValue(ast.NonNullNamedType(root.Name, nil), sent, request.SelectionSet)
}

func (d *graphQLDescription) checkValue(want *ast.Type, value any, selections ast.SelectionSet) error {
	if value == nil && !want.NonNull {
		return nil
	}
	definition := d.Types[want.NamedType]
	switch value := value.(type) {
	case []any:
		if want.Elem == nil {
			break
		}
		for _, item := range value {
			if err := d.checkValue(want.Elem, item, selections); err != nil {
				return err
			}
		}
		return nil
	case object:
		if definition != nil && definition.Kind == ast.InputObject {
			return d.checkInputs(definition.Fields, value)
		}
		if definition != nil && definition.IsCompositeType() {
			return d.checkComposite(definition, value, selections)
		}
	default:
		if definition != nil && fitsLeaf(definition, value) {
			return nil
		}
	}
	return fmt.Errorf("%s is not of type %s", encode(value), want)
}

func fitsLeaf(want *ast.Definition, value any) bool {
	switch value := value.(type) {
	case bool:
		return want.Name == "Boolean"
	case float64:
		return want.Name == "Float" || want.Name == "Int" && value == math.Trunc(value) && math.Abs(value) <= math.MaxInt32
	case string:
		// All of GitHub's own scalars are strings.
		return want.EnumValues.ForName(value) != nil ||
			want.Kind == ast.Scalar && !slices.Contains([]string{"Boolean", "Float", "Int"}, want.Name)
	default:
		return false
	}
}

// checkComposite accepts an object that fits any of the types that it could have.
func (d *graphQLDescription) checkComposite(want *ast.Definition, value object, selections ast.SelectionSet) error {
	var mismatch error
	for _, concrete := range d.GetPossibleTypes(want) {
		fields := d.fields(selections, concrete.Name)
		if len(fields) != len(value) {
			continue
		}
		if mismatch = d.checkFields(concrete.Name, fields, value); mismatch == nil {
			return nil
		}
	}
	if mismatch == nil {
		return fmt.Errorf("a %s has other fields than were selected", want.Name)
	}
	return mismatch
}

func (d *graphQLDescription) checkFields(typeName string, fields []*ast.Field, value object) error {
	for _, field := range fields {
		got, present := value[field.Alias]
		if !present || field.Name == "__typename" && got != typeName {
			return fmt.Errorf("%s is missing or wrong", field.Alias)
		}
		if err := d.checkValue(field.Definition.Type, got, field.SelectionSet); err != nil {
			return fmt.Errorf("%s: %w", field.Alias, err)
		}
	}
	return nil
}

// fields returns what the selections ask of an object of a type.
func (d *graphQLDescription) fields(selections ast.SelectionSet, typeName string) (fields []*ast.Field) {
	include := func(condition string, inner ast.SelectionSet) {
		if condition == "" || slices.Contains(d.PossibleTypes[condition], d.Types[typeName]) {
			fields = append(fields, d.fields(inner, typeName)...)
		}
	}
	for _, selection := range selections {
		switch selection := selection.(type) {
		case *ast.Field:
			fields = append(fields, selection)
		case *ast.InlineFragment:
			include(selection.TypeCondition, selection.SelectionSet)
		case *ast.FragmentSpread:
			include(selection.Definition.TypeCondition, selection.Definition.SelectionSet)
		}
	}
	return fields
}
