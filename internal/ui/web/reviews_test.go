package web

import (
	"regexp"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func TestAReviewSaysOnlyWhatItKnowsOfTheCheck(t *testing.T) {
	line := regexp.MustCompile(`<code>make test</code> .*?\.`)
	for want, review := range map[string]drover.Review{
		"": {Verify: "make test"},
		"<code>make test</code> has not passed at this commit.": {Verify: "make test", Rounds: 1},
		"<code>make test</code> passed at this commit.":         {Verify: "make test", Verified: true},
	} {
		html, err := renderTemplate("review", reviewContent{Review: review})
		assert.NoError(t, err)
		assert.Equal(t, want, line.FindString(string(html)))
	}
}
