package audit

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"time"
	"unicode"

	"github.com/drover-sh/drover"
)

const (
	maxIdentifierBytes = 128
	// maxExact is the largest whole number that RFC 8785 tells from its neighbours.
	maxExact = 1<<53 - 1
)

// details is what OCSF has no attribute for.
type details struct {
	Attempt       drover.MessageID `json:"attempt,omitempty"`
	ContentSHA256 string           `json:"content_sha256,omitempty"`
	DetailSHA256  string           `json:"detail_sha256,omitempty"`
	Hash          string           `json:"hash,omitempty"`
	NoteSHA256    string           `json:"note_sha256,omitempty"`
	Operation     string           `json:"operation,omitempty"`
	Origin        drover.Origin    `json:"origin,omitempty"`
	PrevHash      string           `json:"prev_hash"`
	Question      bool             `json:"question,omitempty"`
	Session       string           `json:"session"`
	Skipped       int              `json:"skipped,omitempty"`
	Subagent      bool             `json:"subagent,omitempty"`
	SummarySHA256 string           `json:"summary_sha256,omitempty"`
	TextSHA256    string           `json:"text_sha256,omitempty"`
	ToolKind      drover.ToolKind  `json:"tool_kind,omitempty"`
	TrailHash     string           `json:"trail_hash,omitempty"`
	TrailLength   int64            `json:"trail_length,omitempty"`
	Until         time.Time        `json:"until,omitzero"`
	Usage         *usage           `json:"usage,omitempty"`
	WaitCause     drover.WaitCause `json:"wait_cause,omitempty"`
}

type usage struct {
	CostMicroUSD int64 `json:"cost_micro_usd"`
	Tokens       int64 `json:"tokens"`
	ToolCalls    int64 `json:"tool_calls"`
}

func detailsOf(event drover.Event) details {
	d := details{
		Session: event.Session, Attempt: event.Attempt, Origin: event.Origin,
		ContentSHA256: event.Digest, TextSHA256: digest(event.Text),
	}
	if tool := event.Tool; tool != nil {
		d.ToolKind, d.Subagent, d.SummarySHA256 = tool.Kind, tool.Subagent, digest(tool.Summary)
	}
	if event.Failure != nil {
		d.DetailSHA256 = digest(event.Failure.Detail)
	}
	if approval := event.Approval; approval != nil {
		d.Question, d.Until = approval.Question, approval.Deadline.UTC()
		d.DetailSHA256, d.NoteSHA256 = digest(approval.Detail), digest(string(approval.Note))
	}
	if wait := event.Wait; wait != nil {
		if d.WaitCause = wait.Cause; wait.Until != nil {
			d.Until = wait.Until.UTC()
		}
	}
	if event.Usage != nil {
		spent := exact(*event.Usage)
		d.Usage = &usage{Tokens: spent.Tokens, CostMicroUSD: spent.CostMicroUSD, ToolCalls: spent.ToolCalls}
	}
	if refusal := event.Refusal; refusal != nil {
		d.Operation, d.Skipped = refusal.Operation, refusal.Skipped
	}
	if pruned := event.Pruned; pruned != nil {
		d.TrailLength, d.TrailHash = pruned.TrailLength, pruned.TrailHash
	}
	return d
}

// digest is empty for no text.
func digest(s string) string {
	if s == "" {
		return ""
	}
	return hash([]byte(s))
}

func hash(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// identifier passes a tool's name or a call's id. An agent chooses those, and
// may put a whole command there, so anything but a plain word becomes a digest.
func identifier(s string) string {
	odd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-.:", r)
	}
	if len(s) > maxIdentifierBytes || strings.ContainsFunc(s, odd) {
		return "sha256:" + digest(s)
	}
	return s
}

// exact bounds what an agent reported to numbers that a hash can cover.
func exact(u drover.Usage) drover.Usage {
	for _, n := range []*int64{&u.Tokens, &u.CostMicroUSD, &u.ToolCalls} {
		*n = max(-maxExact, min(*n, maxExact))
	}
	return u
}
