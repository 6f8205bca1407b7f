package recap

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report/words"
)

// Digest is what a dismissal remembers of a need, so that a new trouble with the same subject
// is a new need. The config's and an account's can come again in the same words, so those last a day.
func Digest(need drover.Need, now time.Time) string {
	_, subject := words.Need(need)
	facts := fmt.Sprintln(need.Kind, subject, need.Message, need.Text)
	if need.Approval != nil {
		facts += string(need.Approval.ID)
	} else if need.Kind == drover.NeedConfig || need.Kind == drover.NeedAccount {
		facts += now.Format(time.DateOnly)
	}
	return fmt.Sprintf("%.16x", sha256.Sum256([]byte(facts)))
}

// About returns the needs whose subject, message or approval has a name.
func About(needs []drover.Need, name string) []drover.Need {
	return slices.DeleteFunc(slices.Clone(needs), func(need drover.Need) bool {
		_, subject := words.Need(need)
		return name == "" || name != subject && name != string(need.Message) && (need.Approval == nil || name != string(need.Approval.ID))
	})
}
