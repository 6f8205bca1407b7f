package audit

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"io"

	"github.com/drover-sh/drover"
)

// A Fault is the first reason why an export and a receipt do not agree.
type Fault struct {
	Kind FaultKind
	// Line is where the first bad event starts, or 0 if no one event is to blame.
	Line   int
	Detail string
}

// FaultKind is the kind of a [Fault], for programs.
type FaultKind string

// The kinds of fault. docs/audit.md says when each arises.
const (
	BadReceipt   FaultKind = "bad_receipt"
	WrongKey     FaultKind = "wrong_key"
	WrongSession FaultKind = "wrong_session"
	BadEvent     FaultKind = "bad_event"
	BrokenChain  FaultKind = "broken_chain"
	WrongHead    FaultKind = "wrong_head"
	TooShort     FaultKind = "too_short"
	TooLong      FaultKind = "too_long"
)

func (f *Fault) Error() string {
	if f.Line == 0 {
		return f.Detail
	}
	return fmt.Sprintf("line %d: %s", f.Line, f.Detail)
}

func fault(kind FaultKind, line int, format string, args ...any) error {
	return &Fault{kind, line, fmt.Sprintf(format, args...)}
}

// Owner names whose trail a session's name stands for.
func Owner(session string) string {
	if session == "" {
		return "the daemon"
	}
	return fmt.Sprintf("session %.80q", session)
}

// Verify checks that key signed a receipt, and that an export has just the
// events that it covers. It holds one event at a time. An error that is no
// [*Fault] means that the export cannot be read.
func Verify(export io.Reader, savedReceipt string, key ed25519.PublicKey) (drover.AuditReceipt, error) {
	receipt, err := ParseReceipt(savedReceipt)
	if err == nil {
		err = checkSignature(receipt, key)
	}
	if err == nil {
		err = checkChain(export, receipt)
	}
	if err != nil {
		return drover.AuditReceipt{}, err
	}
	return receipt, nil
}

func checkChain(export io.Reader, receipt drover.AuditReceipt) error {
	var head Head
	var lastLine, firstUncovered int
	for event, err := range readExport(export) {
		if err != nil {
			return err
		}
		if head, err = follow(head, event, receipt.Session); err != nil {
			return err
		}
		switch lastLine = event.lastLine(); {
		case head.Length == receipt.Length && head.Hash != receipt.Head:
			return fault(WrongHead, event.line,
				"this is not the event that the receipt ends with; it or one before it was rewritten, or this is another trail")
		case head.Length == receipt.Length+1:
			firstUncovered = event.line
		}
	}
	switch {
	case head.Length < receipt.Length:
		return fault(TooShort, lastLine+1, "the export ends after %d of the receipt's %d events; "+
			"the rest were dropped, or the receipt was taken later", head.Length, receipt.Length)
	case head.Length > receipt.Length:
		return fault(TooLong, firstUncovered, "the export is longer than its receipt: the first %d events match, and nothing "+
			"vouches for the other %d; take a new receipt, or use `drover audit export --receipt FILE`",
			receipt.Length, head.Length-receipt.Length)
	}
	return nil
}

// follow returns the head after an event, if that is sound and comes next.
func follow(head Head, event savedEvent, session string) (Head, error) {
	l, err := parseLink(event.data)
	switch {
	case err != nil:
		return head, fault(BadEvent, event.line, "this event was changed (%v)", err)
	case l.session != session:
		return head, fault(WrongSession, event.line, "this event is of %s, and the receipt is for %s", Owner(l.session), Owner(session))
	case l.head.Length != head.Length+1:
		return head, fault(BrokenChain, event.line, "event %d stands where event %d belongs; events were dropped, added or reordered",
			l.head.Length, head.Length+1)
	case l.prevHash != head.hash():
		return head, fault(BrokenChain, event.line, "this event does not follow from the one before it; one of the two was replaced")
	}
	return l.head, nil
}

// A link is an event's place in its chain. It is all that verifying reads of an
// event, so one from a newer version verifies too.
type link struct {
	session  string
	prevHash string
	head     Head
}

func parseLink(data []byte) (link, error) {
	event, err := parseObject(data)
	if err != nil {
		return link{}, err
	}
	unmapped := member[object](event, "unmapped")
	l := link{
		session: member[string](unmapped, "session"), prevHash: member[string](unmapped, "prev_hash"),
		head: Head{member[int64](member[object](event, "metadata"), "sequence"), member[string](unmapped, "hash")},
	}
	delete(unmapped, "hash")
	if event["unmapped"], err = canonical(unmapped); err != nil {
		return link{}, err
	}
	covered, err := canonical(event)
	if err == nil && hash(covered) != l.head.Hash {
		err = errors.New("its hash does not match")
	}
	return l, err
}
