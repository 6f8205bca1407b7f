package recap

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report/words"
)

// Digest identifies a need for a dismissal. It covers the need's text, so a new problem with the same
// subject is not dismissed too. A problem with the config or an account can recur in the same words, so
// their digests change each day.
func Digest(need drover.Need, now time.Time) string {
	_, subject := words.Need(need)
	facts := fmt.Sprintln(need.Kind, subject, need.Message, need.Text)
	if task := need.Task; words.StandsForTask(need) {
		facts = fmt.Sprintln(subject, task.State, task.Message, task.Head, task.Detail)
	} else if need.Approval != nil {
		facts += string(need.Approval.ID)
	} else if need.Kind == drover.NeedConfig || need.Kind == drover.NeedAccount {
		facts += now.Format(time.DateOnly)
	}
	return fmt.Sprintf("%.16x", sha256.Sum256([]byte(facts)))
}

// About returns the needs whose subject, message, review or approval is the one named.
func About(needs []drover.Need, name string) []drover.Need {
	return slices.DeleteFunc(slices.Clone(needs), func(need drover.Need) bool {
		_, subject := words.Need(need)
		return name == "" || name != subject && name != string(need.Message) && name != string(need.Review) &&
			(need.Approval == nil || name != string(need.Approval.ID))
	})
}
