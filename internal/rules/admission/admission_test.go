package admission_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/admission"
	"github.com/drover-sh/drover/internal/rules/rejection"
)

// Each row takes away the fact that decided the row before.
func TestTheFirstMatchWins(t *testing.T) {
	facts := admission.Facts{
		IfBusy: drover.IfBusyDrop, Fault: rejection.Cause{Kind: drover.RejectedEmptyMessage},
		SessionClosed: true, OpenMessages: 1000, SessionBusy: true, SessionPaused: true, AccountHeld: true,
	}
	for _, row := range []struct {
		want string
		then func()
	}{
		{"ignore dropped_while_busy", func() { facts.IfBusy = drover.IfBusyQueue }},
		{"blocked session_closed", func() { facts.SessionClosed = false }},
		{"blocked too_many_open_messages", func() { facts.OpenMessages = 999 }},
		{"blocked invalid_content", func() { facts.Fault.Kind = drover.RejectedCLIMissing }},
		{"blocked cannot_start", func() { facts.Fault.Kind = "" }},
		{"queued session_paused", func() { facts.SessionPaused = false }},
		{"queued session_busy", func() { facts.SessionBusy, facts.IfBusy = false, drover.IfBusyDrop }},
		{"queued account_held", func() { facts.AccountHeld = false }},
		{"queued no_free_slot", func() { facts.SlotFree = true }},
		{"run ", func() {}},
	} {
		decision := admission.Decide(facts)
		if got := string(decision.Disposition) + " " + string(decision.Reason); got != row.want {
			t.Errorf("%+v: got %q, want %q", facts, got, row.want)
		}
		row.then()
	}
}

func TestContent(t *testing.T) {
	file := func(data string) []drover.Attachment { return []drover.Attachment{{Name: "f.png", Data: []byte(data)}} }
	full := []drover.Attachment{{Name: "f", Data: bytes.Repeat([]byte("x"), drover.MaxAttachmentBytes)}}
	for name, c := range map[string]struct {
		prompt string
		files  []drover.Attachment
		want   string
	}{
		"blank":                  {" \n\t", nil, "emptyMessage"},
		"only an attachment":     {"", file("notes"), "text/plain"},
		"png":                    {"p", file("\x89PNG\r\n\x1a\n\x00"), "image/png"},
		"jpeg under a png name":  {"p", file("\xff\xd8\xff\xe0"), "image/jpeg"},
		"gif":                    {"p", file("GIF89a\x00"), "image/gif"},
		"webp":                   {"p", file("RIFF\x00\x00\x00\x00WEBP"), "image/webp"},
		"pdf":                    {"p", file("%PDF-1.7"), "application/pdf"},
		"utf-16":                 {"p", file("\xff\xfeh\x00i\x00"), "text/plain"},
		"binary":                 {"p", file("\x7fELF\x00\x01"), "attachmentInvalid"},
		"empty":                  {"p", file(""), "attachmentInvalid"},
		"unreadable":             {"p", []drover.Attachment{{Name: "f", Unreadable: "denied"}}, "attachmentUnreadable"},
		"20 files":               {"p", slices.Repeat(file("x"), 20), "text/plain"},
		"21 files":               {"p", slices.Repeat(file("x"), 21), "attachmentInvalid"},
		"one byte past 5 MiB":    {"p", file(strings.Repeat("x", drover.MaxAttachmentBytes+1)), "attachmentInvalid"},
		"exactly 20 MiB":         {"p", slices.Repeat(full, 4), "text/plain"},
		"one byte past that sum": {"p", append(slices.Repeat(full, 4), file("x")...), "attachmentInvalid"},
	} {
		content, cause := admission.CheckContent(c.prompt, c.files)
		got := string(cause.Kind)
		if got == "" {
			got = content.Attachments[0].MediaType
		}
		if got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
