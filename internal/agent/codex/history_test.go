package codex

import (
	"fmt"
	"strings"
	"testing"

	"github.com/drover-sh/drover/internal/rules/recovery"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func TestSearchRollout(t *testing.T) {
	turn := func(trigger string) string {
		return fmt.Sprintf(`{"payload":{"type":"task_started","turn_attribution":{"turn_trigger":%q}}}`, trigger)
	}
	message := func(kind string) string {
		return fmt.Sprintf(`{"type":"response_item","payload":{"role":"user","internal_chat_message_metadata_passthrough":{"content_item_kinds":[%q]}}}`, kind)
	}
	const item = `{"payload":{"item":{"type":"UserMessage","client_id":"other"}}}`
	ours, other, prompt := turn(triggerOf("m")), turn(triggerOf("other")), message("user.text")
	for name, c := range map[string]struct {
		lines []string
		want  recovery.Evidence
	}{
		"without its item":       {[]string{ours, prompt}, recovery.Found},
		"only an image":          {[]string{ours, message("user.image")}, recovery.Found},
		"only context":           {[]string{ours, message("environments.environment_context")}, recovery.Absent},
		"torn":                   {[]string{ours, prompt[:40]}, recovery.Absent},
		"another without item":   {[]string{other, prompt, ours}, recovery.Absent},
		"typed by hand":          {[]string{turn(""), prompt, item}, recovery.Absent},
		"nameless, without item": {[]string{turn(""), prompt}, recovery.Unclear},
		"in an unknown format":   {[]string{other, message("novel"), item, ours, message("novel")}, recovery.Unclear},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, c.want, searchRollout(strings.NewReader(strings.Join(c.lines, "\n")), "m"))
		})
	}
}
