package forgetest

import (
	"bytes"
	"context"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
)

// A Request is one of drover's, or of its git.
type Request struct {
	// Number counts from 1.
	Number       int
	Method, Path string
	// Git is set for a step of a fetch or a push.
	Git bool
	// Writes is set if it may change anything.
	Writes bool
	Fault  Fault
}

// A Fault is what goes wrong with a request.
type Fault string

// The faults. Only LostReply and ErrorAfter let the request take effect.
const (
	None        Fault = ""
	LostRequest Fault = "lost request"
	LostReply   Fault = "lost reply"
	ErrorBefore Fault = "503 before"
	ErrorAfter  Fault = "502 after"
	// RateLimit is a 429 that asks for no wait, to keep tests quick.
	RateLimit Fault = "rate limit"
)

// Faults are all that can go wrong.
var Faults = []Fault{LostRequest, LostReply, ErrorBefore, ErrorAfter, RateLimit}

// A Moment is one side of a request's effect.
type Moment string

// After comes before the reply is sent, and only if the request's fault let it take effect.
const (
	Before Moment = "before"
	After  Moment = "after"
)

// A Plan chooses each request's fault. It is called for one at a time.
type Plan func(Request) Fault

// EveryOtherWrite spoils the first of the API's writes, the third, and so on.
func EveryOtherWrite(fault Fault) Plan {
	spoiled := false
	return func(r Request) Fault {
		if r.Git || !r.Writes {
			return None
		}
		if spoiled = !spoiled; spoiled {
			return fault
		}
		return None
	}
}

// Seeded gives a share of the API's requests, from 0 to 1, one of the [Faults].
func Seeded(seed uint64, share float64) Plan {
	random := rand.New(rand.NewPCG(seed, 0))
	return func(r Request) Fault {
		if r.Git || random.Float64() >= share {
			return None
		}
		return Faults[random.IntN(len(Faults))]
	}
}

// A Network passes requests on to a forge. The zero value has no faults.
type Network struct {
	mu       sync.Mutex
	requests []Request
	plan     Plan
	hook     func(Request, Moment)
}

// Inject replaces the plan, which must not call the network. With nil, nothing goes wrong.
func (n *Network) Inject(plan Plan) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.plan = plan
}

// Hook replaces the function that is called around each request's effect. The client waits while it runs.
func (n *Network) Hook(hook func(Request, Moment)) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.hook = hook
}

// Requests returns those so far, in order.
func (n *Network) Requests() []Request {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.requests)
}

// To returns a handler that is the network in front of a forge.
func (n *Network) To(forge http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return // A test has killed the client.
		}
		// A request that has arrived takes effect, even if a hook kills its client.
		r = r.WithContext(context.WithoutCancel(r.Context()))
		r.Body = io.NopCloser(bytes.NewReader(body))
		request, hook := n.record(r, body)
		hook(request, Before)
		reply := httptest.NewRecorder()
		if slices.Contains([]Fault{None, LostReply, ErrorAfter}, request.Fault) {
			forge.ServeHTTP(reply, r)
			hook(request, After)
		}
		deliver(w, request.Fault, reply)
	})
}

func (n *Network) record(r *http.Request, body []byte) (Request, func(Request, Moment)) {
	path := r.URL.Path
	isQuery := strings.HasSuffix(path, "/graphql") && !bytes.Contains(body, []byte(`"query":"mutation`))
	request := Request{
		Method: r.Method, Path: path, Git: strings.Contains(path, ".git/"),
		Writes: r.Method != http.MethodGet && !isQuery && !strings.HasSuffix(path, "/git-upload-pack"),
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	request.Number = len(n.requests) + 1
	if n.plan != nil {
		request.Fault = n.plan(request)
	}
	n.requests = append(n.requests, request)
	if n.hook == nil {
		return request, func(Request, Moment) {}
	}
	return request, n.hook
}

func deliver(w http.ResponseWriter, fault Fault, reply *httptest.ResponseRecorder) {
	switch fault {
	case None:
		maps.Copy(w.Header(), reply.Header())
		w.WriteHeader(reply.Code)
		_, _ = reply.Body.WriteTo(w) // A test may have killed the client.
	case LostRequest, LostReply:
		panic(http.ErrAbortHandler)
	case ErrorBefore:
		http.Error(w, "<html>Service Unavailable</html>", http.StatusServiceUnavailable)
	case ErrorAfter:
		http.Error(w, "<html>Bad Gateway</html>", http.StatusBadGateway)
	case RateLimit:
		w.Header().Set("Retry-After", "0")
		http.Error(w, "<html>Too Many Requests</html>", http.StatusTooManyRequests)
	}
}
