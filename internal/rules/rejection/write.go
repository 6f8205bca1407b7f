package rejection

import (
	"cmp"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/text"
)

const maxDetail = 400

// A Cause is a kind of rejection with a short clause about this instance.
type Cause struct {
	Kind   drover.RejectionKind
	Detail string
}

// Write marks a message as rejected, and stores the cause twice: as a sentence
// that says what to do, and as a typed fact.
func Write(message *drover.Message, cause Cause) {
	e, known := place(cause.Kind)
	if !known {
		Write(message, Cause{Kind: drover.RejectedHostFault})
		return
	}
	message.DispatchState = drover.DispatchRejected
	message.Reason = drover.OptionalText(Address(sentence(cause), cmp.Or(message.ContinueOf, message.ID), message.Session))
	message.Rejection = new(e.fact(cause.Kind))
}

// Address completes the commands in a sentence that was worded before its message was
// known, and so has {message} and {session} in their places.
func Address(sentence string, message drover.MessageID, session string) string {
	if !strings.Contains(sentence, "{") {
		return sentence
	}
	return strings.NewReplacer("{message}`", string(message)+"`", "{session}`", session+"`").Replace(sentence)
}

// Diagnosis words a cause that was found before any message met it, so that there
// is nothing to retry.
func Diagnosis(cause Cause) string { return strings.Replace(sentence(cause), thenRetry, "", 1) }

// sentence names a cause and the next step.
func sentence(cause Cause) string {
	e, _ := place(cause.Kind)
	words := e.cause
	// A transport detail is about drover's insides, and belongs in the log.
	if detail := text.Line(cause.Detail, maxDetail); detail != "" && e.category != drover.CategoryTransport {
		words += " (" + strings.TrimRight(detail, ".") + ")"
	}
	return words + "; " + e.remedy + "."
}
