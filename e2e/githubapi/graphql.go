package githubapi

import (
	"fmt"
	"net/http"
	"strconv"

	"github.com/vektah/gqlparser/v2/ast"
)

// A resolver is a field of an [object] that takes arguments, or costs something.
type resolver = func(arguments object) any

// A refusal is a field's value if it fails. The field is then null, and the reply has an error.
type refusal struct {
	Type    string `json:"type"`
	Message string `json:"message"`
}

func (s *Server) serveGraphQL(w http.ResponseWriter, r *http.Request) {
	body, ok := readBody(r)
	if !ok {
		return
	}
	request, err := s.schema.parse(body)
	if !s.check("a GraphQL request", err) {
		send(w, reply{status: http.StatusOK, body: object{"errors": []object{{"message": err.Error()}}}})
		return
	}
	operation, root := Query, s.queryRoot()
	if request.Operation == ast.Mutation {
		operation, root = Operation(s.schema.fields(request.SelectionSet, "Mutation")[0].Name), s.mutationRoot()
	}
	s.handle(w, r, operation, func() reply {
		run := execution{s: s, variables: request.variables}
		data := run.value(root, request.SelectionSet)
		s.check("a GraphQL reply", s.schema.checkReply(request, encode(data)))
		s.points.GraphQL += max(1, (run.requests(request.SelectionSet)+50)/100)
		if len(run.refusals) > 0 {
			return found(object{"data": data, "errors": run.refusals})
		}
		return found(object{"data": data})
	})
}

// requests is how many lists would be read if every page were full. GitHub takes a point for each hundred.
func (e *execution) requests(selections ast.SelectionSet) (count int) {
	for _, selection := range selections {
		switch selection := selection.(type) {
		case *ast.InlineFragment:
			count += e.requests(selection.SelectionSet)
		case *ast.Field:
			inner := e.requests(selection.SelectionSet)
			if size, err := strconv.Atoi(fmt.Sprint(selection.ArgumentMap(e.variables)["first"])); err == nil {
				inner = 1 + size*inner
			}
			count += inner
		}
	}
	return count
}

// An execution picks the fields that a request selects.
type execution struct {
	s         *Server
	variables object
	refusals  []refusal
}

func (e *execution) value(source any, selections ast.SelectionSet) any {
	switch source := source.(type) {
	case refusal:
		e.refusals = append(e.refusals, source)
		return nil
	case []object:
		list := make([]any, len(source))
		for i, item := range source {
			list[i] = e.value(item, selections)
		}
		return list
	case object:
		picked, typeName := object{}, source["__typename"].(string)
		for _, field := range e.s.schema.fields(selections, typeName) {
			value, served := source[field.Name]
			if !served {
				e.s.t.Errorf("the GitHub stand-in does not serve %s.%s", typeName, field.Name)
			}
			if resolve, ok := value.(resolver); ok {
				value = resolve(field.ArgumentMap(e.variables))
			}
			picked[field.Alias] = e.value(value, field.SelectionSet)
		}
		return picked
	default:
		return source
	}
}

// connection serves a list by pages, of the sizes that GitHub allows.
func connection[T any](typeName string, list []T, describe func(T) object) resolver {
	return func(arguments object) any {
		size, err := strconv.Atoi(fmt.Sprint(arguments["first"]))
		if err != nil {
			return refusal{"MISSING_PAGINATION_BOUNDARIES", "You must provide a `first` value."}
		}
		if size < 1 || size > maxPage {
			return refusal{"EXCESSIVE_PAGINATION", "`first` must be from 1 to 100."}
		}
		start := 0
		if after, ok := arguments["after"].(string); ok {
			if _, err := fmt.Sscanf(after, typeName+":%d", &start); err != nil || start < 0 || start > len(list) {
				return refusal{"INVALID_CURSOR_ARGUMENTS", "`after` is not a valid cursor."}
			}
		}
		end := min(start+size, len(list))
		nodes := make([]object, 0, end-start)
		for _, item := range list[start:end] {
			nodes = append(nodes, describe(item))
		}
		info := object{"__typename": "PageInfo", "hasNextPage": end < len(list), "endCursor": nil}
		if end > start {
			info["endCursor"] = fmt.Sprintf("%s:%d", typeName, end)
		}
		return object{"__typename": typeName + "Connection", "nodes": nodes, "pageInfo": info}
	}
}
