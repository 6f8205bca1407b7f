package wire

import (
	"bytes"
	"math"
	"net/http"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

const (
	// maxCachedBytes holds what is polled of a few hundred pull requests.
	maxCachedBytes = 32 << 20
	// answerOverhead stands for an answer's address and headers.
	answerOverhead = 2 << 10
)

type answer struct {
	header http.Header
	body   []byte
}

func (a answer) size() int { return answerOverhead + len(a.body) }

// A cache keeps the latest answers that have an ETag. None is ever used before the server has said that it still holds.
type cache struct {
	mu          sync.Mutex
	answers     *simplelru.LRU[string, answer]
	size, limit int
}

func newCache(limit int) *cache {
	c := &cache{limit: limit}
	// That fails only for a count that is not positive.
	c.answers, _ = simplelru.NewLRU(math.MaxInt, func(_ string, evicted answer) { c.size -= evicted.size() })
	return c
}

func keyOf(request *http.Request) string {
	return request.Method + " " + request.URL.String() + " " + request.Header.Get("Accept")
}

func (c *cache) get(request *http.Request) (answer, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.answers.Get(keyOf(request))
}

func (c *cache) put(request *http.Request, response *http.Response, body []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.answers.Remove(keyOf(request))
	if request.Method != http.MethodGet || response.StatusCode != http.StatusOK || response.Header.Get("ETag") == "" || len(body) > c.limit/2 {
		return
	}
	kept := answer{response.Header.Clone(), bytes.Clone(body)}
	c.answers.Add(keyOf(request), kept)
	for c.size += kept.size(); c.size > c.limit; {
		c.answers.RemoveOldest()
	}
}
