package rejection

import (
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/text"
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
	message.Reason = drover.OptionalText(Sentence(cause))
	message.Rejection = new(e.fact(cause.Kind))
}

// Sentence names a cause and the next step.
func Sentence(cause Cause) string {
	e, _ := place(cause.Kind)
	sentence := e.cause
	// A transport detail is about drover's insides, and belongs in the log.
	if detail := text.Line(cause.Detail, maxDetail); detail != "" && e.category != drover.CategoryTransport {
		sentence += " (" + strings.TrimRight(detail, ".") + ")"
	}
	return sentence + "; " + e.remedy + "."
}
