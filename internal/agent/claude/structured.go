package claude

import "strings"

const (
	// reminderTag begins what the CLI says, once, to a model that has answered
	// in text although there is a schema.
	reminderTag = "[structured-output-enforce]"

	outOfStructuredRetries = "error_max_structured_output_retries"
	noStructuredAnswer     = "Claude Code gave up, since none of the model's answers fitted the schema."
)

func (f *frame) isReminder() bool {
	return f.Parent == "" && strings.HasPrefix(f.Message.Content.text(), reminderTag)
}

// answer prefers a result's structured output to the model's text. A mere
// remark on the reminder does not replace the JSON that came before it.
func (s *speech) answer(result *frame) string {
	switch structured := string(result.Structured); {
	case structured != "" && structured != "null":
		return structured
	case strings.Contains(s.beforeReminder, "{") && !strings.Contains(s.last, "{"):
		return s.beforeReminder
	default:
		return s.last
	}
}
