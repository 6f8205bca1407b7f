package wire

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/drover-sh/drover/internal/sys/assert"
)

func TestEveryAnswerIsAskedForAgain(t *testing.T) {
	var content atomic.Value
	conditions := make(chan string, 1)
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		conditions <- r.Header.Get("If-None-Match")
		body := content.Load().(string)
		w.Header().Set("Cache-Control", "max-age=60")
		w.Header().Set("ETag", `"`+body+`"`)
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(body))
	}))
	defer web.Close()
	api, err := url.Parse(web.URL)
	assert.NoError(t, err)
	client := (&Server{API: api, Classify: func(*http.Request, *http.Response, []byte) *Failure { return nil }}).NewClient()
	for _, step := range []struct{ content, condition string }{{"one", ""}, {"one", `"one"`}, {"two", `"one"`}, {"two", `"two"`}} {
		content.Store(step.content)
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, web.URL, nil)
		assert.NoError(t, err)
		response, err := client.Do(request)
		assert.NoError(t, err)
		body, err := io.ReadAll(response.Body)
		response.Body.Close()
		assert.NoError(t, err)
		assert.Equal(t, []any{http.StatusOK, step.content, step.condition}, []any{response.StatusCode, string(body), <-conditions})
	}
}

func TestTheCacheDropsWhatWasUsedLongestAgo(t *testing.T) {
	c := newCache(3 * (answerOverhead + 1))
	request := func(path string) *http.Request {
		return httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/"+path, nil)
	}
	for _, path := range []string{"a", "b", "c", "a", "a", "d"} {
		c.put(request(path), &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Etag": {path}}}, []byte(path))
	}
	var kept []byte
	for _, path := range []string{"a", "b", "c", "d"} {
		answer, _ := c.get(request(path))
		kept = append(kept, answer.body...)
	}
	assert.Equal(t, "acd", string(kept))
}
