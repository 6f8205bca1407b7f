// Package api serves the engine over HTTP. It decides only who may ask for what.
package api

import (
	"context"
	"log/slog"
	"net/http"
	"reflect"
	"strings"
	"sync"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/audit/trail"
	"github.com/drover-sh/drover/internal/auth/tokens"
	"github.com/drover-sh/drover/internal/engine"
	"github.com/drover-sh/drover/internal/notify"
	"github.com/drover-sh/drover/internal/ops/metrics"
	"github.com/drover-sh/drover/internal/ops/prune"
	"github.com/drover-sh/drover/internal/report"
	"github.com/drover-sh/drover/internal/review"
	"github.com/drover-sh/drover/internal/schedule"
	"github.com/drover-sh/drover/internal/sys/version"
	"github.com/drover-sh/drover/internal/task"
	"github.com/drover-sh/drover/internal/task/issue"
	"github.com/drover-sh/drover/internal/ui/handover"
	"github.com/drover-sh/drover/internal/undo"
)

// Options are what the API serves.
type Options struct {
	Engine    *engine.Engine
	Reviews   *review.Service
	Tasks     *task.Service
	Issues    *issue.Service
	Schedules *schedule.Service
	Notifier  *notify.Service
	Handovers *handover.Service
	Recaps    *report.Service
	Undo      *undo.Service
	Page      Page
	Metrics   *metrics.Metrics
	Pruner    *prune.Service
	// Warnings, if set, adds to the status.
	Warnings func() []string
	Tokens   *tokens.Service
	Trails   *trail.Service
	Daemon   func() drover.Daemon
	Log      *slog.Logger
	// Stop begins the daemon's shutdown, and does not wait for it.
	Stop func()
}

const (
	bearerScheme    = "bearer"
	descriptionPath = "/v1/openapi"
)

type server struct {
	Options
	huma huma.API
	// doors has each route by its pattern.
	doors  map[string]door
	leases leases
	// describes is set for a server that lasts for one request of the description. Only that has the
	// schemas of replies, which would otherwise be a third of an idle daemon's heap.
	describes bool
}

// huma has one hook, for the whole process, for the errors that it makes itself.
var useOurProblems = sync.OnceFunc(func() { huma.NewError = newHumaProblem })

// New returns the handler of every route. A request needs a token unless its
// context has an [identity.Peer] that says otherwise.
func New(opts Options) http.Handler {
	useOurProblems()
	return (&server{Options: opts}).handler()
}

func (s *server) handler() http.Handler {
	config := huma.DefaultConfig("drover", version.String())
	config.OpenAPIPath, config.DocsPath, config.SchemasPath = "", "", ""
	if s.describes {
		config.OpenAPIPath = descriptionPath
	}
	config.RejectUnknownQueryParameters = true
	config.CreateHooks = nil // They would add a $schema field to every reply.
	config.Components.Schemas.RegisterTypeAlias(reflect.TypeFor[httpProblem](), reflect.TypeFor[drover.Problem]())

	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{bearerScheme: {
		Type: "http", Scheme: "bearer", BearerFormat: "JWT",
		Description: "A token from `drover token create HOLDER`. Each route names the scope that it needs, and admin has them all. " +
			"The owner of the Unix socket needs none there.",
	}}

	s.doors = map[string]door{}
	config.OnAddOperation = append(config.OnAddOperation, s.mustBeDeclared)
	mux := guardedMux{http.NewServeMux(), s}
	s.huma = humago.New(mux, config)
	s.huma.UseMiddleware(s.beStrict)
	s.addMessageRoutes()
	s.addSessionRoutes()
	s.addUndoRoutes()
	s.addGuardRoutes()
	s.addReviewRoutes()
	s.addTaskRoutes()
	s.addIssueRoutes()
	s.addScheduleRoutes()
	s.addNotificationRoutes()
	s.addHandoverRoutes()
	s.addRecapRoutes()
	s.addTrailRoutes()
	s.addEventRoutes()
	s.addTokenRoutes()
	s.addHostRoutes()
	s.addDaemonRoutes()
	s.addUpkeepRoutes()
	allowNullObjects(config.Components.Schemas)
	mux.HandleFunc("/", s.serveRest)
	return mux
}

// serveRest answers a request that no operation takes.
func (s *server) serveRest(w http.ResponseWriter, r *http.Request) {
	if s.describes || !strings.HasPrefix(r.URL.Path, descriptionPath) {
		noSuchRoute(w, r)
		return
	}
	(&server{Options: s.Options, describes: true}).handler().ServeHTTP(w, r)
}

func noSuchRoute(w http.ResponseWriter, _ *http.Request) {
	writeProblem(w, &drover.Problem{
		Code: drover.ProblemNotFound, Unknown: "path",
		Detail: "The daemon has no such route; see /v1/openapi.json, or use `drover daemon restart` after an upgrade.",
	})
}

type reply struct{ Body any }

// declare returns the operation to register for a route that asks for some access.
func (s *server) declare(id, pattern, summary string, needs access) huma.Operation {
	s.doors[pattern] = door{operation: id, access: needs}
	method, path, _ := strings.Cut(pattern, " ")
	return huma.Operation{
		OperationID: id, Method: method, Path: path, Summary: summary, DefaultStatus: http.StatusOK,
		Security:     []map[string][]string{{bearerScheme: {string(needs.scope)}}},
		MaxBodyBytes: -1, BodyReadTimeout: -1, // guardBody has read it already.
	}
}

func (s *server) mustBeDeclared(_ *huma.OpenAPI, operation *huma.Operation) {
	if pattern := operation.Method + " " + operation.Path; s.doors[pattern].access.scope == "" {
		panic("api: " + pattern + " declares no scope")
	}
}

// route adds an operation whose reply is one JSON value.
func route[In, Out any](s *server, id, pattern, summary string, needs access, handle func(context.Context, *In) (Out, error)) {
	operation := s.declare(id, pattern, summary, needs)
	operation.Responses = s.replies("application/json", "OK", reflect.TypeFor[Out]())
	huma.Register(s.huma, operation, func(ctx context.Context, in *In) (*reply, error) {
		out, err := handle(ctx, in)
		if err != nil {
			return nil, huma.ErrorWithHeaders(asProblem(err), headersFor(err))
		}
		return &reply{out}, nil
	})
}

// replies describes the answer to a request that succeeds.
func (s *server) replies(mediaType, description string, body reflect.Type) map[string]*huma.Response {
	content := &huma.MediaType{}
	if s.describes {
		content.Schema = s.huma.OpenAPI().Components.Schemas.Schema(body, true, "")
	}
	return map[string]*huma.Response{"200": {Description: description, Content: map[string]*huma.MediaType{mediaType: content}}}
}

// allowNullObjects corrects the description of pointers to structs that are
// always present in a reply, which huma cannot mark as nullable.
func allowNullObjects(registry huma.Registry) {
	for name, schema := range registry.Map() {
		for field := range registry.TypeFromRef("#/components/schemas/" + name).Fields() {
			key := field.Tag.Get("json")
			if property := schema.Properties[key]; property != nil && property.Ref != "" && field.Type.Kind() == reflect.Pointer {
				schema.Properties[key] = &huma.Schema{AnyOf: []*huma.Schema{property, {Type: "null"}}}
			}
		}
	}
}
