package interactive

import (
	"strings"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/recovery"
)

func readFailure(event Event, now time.Time) recovery.Reading {
	if event.Category == "max_output_tokens" {
		return recovery.Reading{Class: drover.FailureOther, Label: "output limit"}
	}
	return recovery.Read(recovery.Report{Class: classOf(event.Category), Text: event.Text}, now, now.Location())
}

func classOf(category string) drover.FailureClass {
	switch category {
	case "authentication_failed", "oauth_org_not_allowed", "verification_required", "cloud_credential_error":
		return drover.FailureAuth
	case "billing_error", "account_on_hold":
		return drover.FailureBilling
	case "invalid_request", "model_not_found":
		return drover.FailureInvalid
	case "rate_limit", "overloaded", "server_error":
		return drover.FailureTransient
	}
	return ""
}

// isPlanLimit reports whether Claude Code knows a failure as a limit of the
// person's plan. It then continues by itself, unless the person told it not to.
// It puts those limits in its own words, and passes on any other, such as a
// gateway's, as an API error.
func isPlanLimit(event Event, reading recovery.Reading) bool {
	limited := reading.Class == drover.FailureUsageLimit || event.Category == "rate_limit"
	return limited && !strings.HasPrefix(event.Text, "API Error")
}
