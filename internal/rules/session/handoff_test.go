package session_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func TestAHandoffKeepsWhatMattersWithinItsLimit(t *testing.T) {
	bulk := strings.Repeat("é", 1<<19)
	handoff := session.Handoff{
		Prompts: []string{"the first words" + bulk, bulk, "the latest follow-up"}, LastWords: bulk + "the last words", Plan: strings.Repeat("p", 4<<10),
		Base: "abc", Files: []string{"first.go +1 -0", bulk},
	}.Text(strings.Clone)
	assert.Contains(t, handoff, "the first words", "the latest follow-up", "the last words", "first.go", "git diff abc", "left out")
	assert.Equal(t, []bool{true, true}, []bool{len(handoff) < 33<<10, utf8.ValidString(handoff)})
	assert.Equal(t, "", session.Handoff{Base: "abc"}.Text(strings.Clone))
}

func TestAHandoffHasNoPartOfASecretThatItsLimitWouldCut(t *testing.T) {
	const secret = "QQQQQQQQQQQQQQQQ"
	// One of these paddings puts each limit inside a secret.
	for padding := range 3 {
		long := strings.Repeat(".", padding) + strings.Repeat(secret+" ", 2000) + strings.Repeat(".", padding)
		handoff := session.Handoff{Prompts: []string{long, long}, LastWords: long, Plan: secret, Files: []string{long}}
		assert.Lacks(t, handoff.Text(strings.NewReplacer(secret, "****************").Replace), "Q")
	}
}
