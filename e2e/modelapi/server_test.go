package modelapi

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const conversation = `{"model":"m","tools":[{"name":"Bash"}],"messages":[
	{"role":"user","content":[{"type":"image","source":{"media_type":"image/png"}},{"type":"text","text":"go, go"}]},
	{"role":"assistant","content":"go"},
	{"role":"user","content":[{"type":"tool_result","is_error":true,"content":"no go"}]},
	{"role":"system","content":"go"}]}`

// post returns the text of a reply that is not streamed.
func post(ctx context.Context, s *Server, body string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.URL+"/v1/messages?beta=true", strings.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header.Set("Authorization", "Bearer made-up")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	var message struct{ Content anthropicContent }
	err = json.NewDecoder(response.Body).Decode(&message)
	return strings.Join(message.Content.neutral(Assistant).Texts, ""), err
}

func TestOnlyTheConversationUsesTheScript(t *testing.T) {
	s := Start(t, Sequence(Text("first"), Text("last")))
	const sideCall = `{"messages":[{"role":"user","content":"quota"}]}`
	var said []string
	for _, body := range []string{sideCall, conversation, conversation, conversation} {
		text, err := post(t.Context(), s, body)
		if err != nil {
			t.Fatal(err)
		}
		said = append(said, text)
	}
	if diff := cmp.Diff([]string{"ok", "first", "last", "last"}, said); diff != "" {
		t.Error(diff)
	}

	r := s.Await(3)
	got := []any{len(s.Requests()), r.Key, r.Count("go"), r.LastUserText(), r.AfterTool(), r.ToolResults(), r.MediaTypes()}
	want := []any{3, "made-up", 2, "go, go", true, []ToolResult{{Text: "no go", Failed: true}}, []string{"image/png"}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestAHeldReplyHoldsNoOther(t *testing.T) {
	s := Start(t, Sequence(Hang(), Text("prompt")))
	ctx, leave := context.WithCancel(t.Context())
	left := make(chan error)
	go func() {
		_, err := post(ctx, s, conversation)
		left <- err
	}()
	s.Await(1)
	if text, err := post(t.Context(), s, conversation); text != "prompt" {
		t.Errorf("got %q, %v", text, err)
	}
	leave()
	if err := <-left; !errors.Is(err, context.Canceled) {
		t.Errorf("the held request ended with %v", err)
	}
}
