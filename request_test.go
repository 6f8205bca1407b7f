package drover_test

import (
	"encoding/json"
	"testing"

	"github.com/drover-sh/drover"
)

// An older daemon refuses a key that it does not know. So a new field must stay
// out of the JSON until it is used, and these texts may never grow.
func TestUnusedFieldsAreNotSent(t *testing.T) {
	for _, c := range []struct {
		request any
		want    string
	}{
		{drover.Request{}, `{"prompt":""}`},
		{drover.Caller{}, `{}`},
		{drover.Attachment{}, `{"name":""}`},
		{drover.Budget{}, `{}`},
		{drover.Raise{}, `{}`},
		{drover.ContinueChange{}, `{}`},
		{drover.ReviewRequest{}, `{}`},
		{drover.ScheduleRequest{}, `{"name":"","request":{"prompt":""}}`},
		{drover.TokenRequest{}, `{"holder":"","grants":null}`},
		{drover.ConversationQuery{}, `{}`},
		{drover.AdoptRequest{}, `{"conversation":""}`},
		{drover.AttachRequest{}, `{"visit":""}`},
	} {
		if got, err := json.Marshal(c.request); err != nil || string(got) != c.want {
			t.Errorf("%T is sent as %s (%v), want %s", c.request, got, err, c.want)
		}
	}
}
