package api

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/engine/problem"
)

const (
	maxNesting = 64
	// maxBody has room for the largest prompt with every byte escaped, and for
	// attachments, in base64, that are just past their limit.
	maxBody = 56 << 20
)

// guardBody refuses a body as soon as it passes a limit, before the rest is read.
func guardBody(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.ContentLength == 0 {
			next.ServeHTTP(w, r)
			return
		}
		var body bytes.Buffer
		if _, err := io.CopyBuffer(io.MultiWriter(&bodyMeter{}, &body), r.Body, make([]byte, 4<<10)); err != nil {
			if _, ours := errors.AsType[*drover.Problem](err); !ours {
				err = &drover.Problem{Code: drover.ProblemInvalidRequest, Detail: "The request's body was cut off; send it again."}
			}
			writeProblem(w, err)
			return
		}
		r.Body = io.NopCloser(&body)
		// There is only one format, and curl labels a body as a form unless told.
		r.Header.Set("Content-Type", "application/json")
		next.ServeHTTP(w, r)
	})
}

// A bodyMeter measures JSON as it streams past. It does not validate it.
type bodyMeter struct {
	total, depth int

	inString bool
	// escape is how many bytes of an escape sequence are still to come, or -1
	// right after the backslash.
	escape int
	// length is at most the decoded length of the string that is being read.
	length int
	// head is the start of the latest string, and key is that of the latest key
	// of the outermost object.
	head []byte
	key  string
}

func (m *bodyMeter) Write(chunk []byte) (int, error) {
	if m.total += len(chunk); m.total > maxBody {
		return 0, &drover.Problem{
			Code: drover.ProblemTooLarge, Detail: fmt.Sprintf("The request is larger than %d MiB; send fewer or smaller attachments.", maxBody>>20),
		}
	}
	for _, c := range chunk {
		if m.inString {
			m.readString(c)
		} else {
			m.readStructure(c)
		}
		switch {
		case m.depth > maxNesting:
			return 0, &drover.Problem{
				Code: drover.ProblemInvalidRequest, Detail: fmt.Sprintf("The request's JSON is nested deeper than %d; flatten it.", maxNesting),
			}
		case m.length > drover.MaxPromptBytes && m.depth == 1 && strings.EqualFold(m.key, "prompt"):
			return 0, problem.PromptTooLarge()
		}
	}
	return len(chunk), nil
}

func (m *bodyMeter) readStructure(c byte) {
	switch c {
	case '"':
		m.inString, m.length, m.head = true, 0, m.head[:0]
	case '{', '[':
		m.depth++
	case '}', ']':
		m.depth--
	case ':':
		if m.depth == 1 {
			m.key = string(m.head)
		}
	}
}

func (m *bodyMeter) readString(c byte) {
	const longestKey = 16
	switch {
	case m.escape < 0 && c == 'u':
		m.escape = 4
	case m.escape < 0:
		m.escape = 0
	case m.escape > 0:
		m.escape--
	case c == '"':
		m.inString, m.length = false, 0
	case c == '\\':
		m.escape = -1
		m.length++
	default:
		if m.length++; len(m.head) < longestKey {
			m.head = append(m.head, c)
		}
	}
}
