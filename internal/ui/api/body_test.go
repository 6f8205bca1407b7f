package api

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/drover-sh/drover"
)

func TestBodyLimits(t *testing.T) {
	prompt := func(unit string, n int) string { return `{"id":"x","prompt":"` + strings.Repeat(unit, n) + `"}` }
	nested := func(n int) string { return strings.Repeat("[", n) + strings.Repeat("]", n) }
	const limit = drover.MaxPromptBytes
	for name, c := range map[string]struct {
		body string
		want int
	}{
		"the largest prompt":          {prompt("a", limit), http.StatusOK},
		"one byte more":               {prompt("a", limit+1), http.StatusRequestEntityTooLarge},
		"escapes count as one byte":   {prompt(`\u0000\"`, limit/8), http.StatusOK},
		"a large attachment":          {`{"prompt":"p","attachments":[{"data":"` + strings.Repeat("a", limit+1) + `"}]}`, http.StatusOK},
		"64 levels":                   {nested(64), http.StatusOK},
		"65 levels":                   {nested(65), http.StatusUnprocessableEntity},
		"brackets inside of a string": {prompt(`\"[`, 100), http.StatusOK},
	} {
		var passed []byte
		recorder := httptest.NewRecorder()
		guardBody(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { passed, _ = io.ReadAll(r.Body) })).
			ServeHTTP(recorder, httptest.NewRequest(http.MethodPost, "/", strings.NewReader(c.body)))
		if recorder.Code != c.want || (string(passed) == c.body) != (c.want == http.StatusOK) {
			t.Errorf("%s: status %d and %d bytes passed on, want status %d", name, recorder.Code, len(passed), c.want)
		}
	}
}

func TestALargePromptIsRefusedBeforeItIsReadWhole(t *testing.T) {
	body := strings.NewReader(`{"prompt":"` + strings.Repeat("a", 3*drover.MaxPromptBytes) + `"}`)
	request := httptest.NewRequest(http.MethodPost, "/", struct{ io.Reader }{body})
	guardBody(http.NotFoundHandler()).ServeHTTP(httptest.NewRecorder(), request)
	if read := body.Size() - int64(body.Len()); read > drover.MaxPromptBytes+1<<20 {
		t.Errorf("read %d bytes", read)
	}
}
