package bench

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"time"
)

const probeArgument = "probe"

// A peer is one end of JSON-RPC, with as little in the way as can be.
type peer struct {
	in  *bufio.Reader
	out io.Writer
}

type frame struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Params struct {
		Prompt []struct{ Text string } `json:"prompt"`
	} `json:"params"`
	Result json.RawMessage `json:"result"`
}

func (p peer) write(format string, args ...any) {
	fmt.Fprintf(p.out, `{"jsonrpc":"2.0",`+format+"}\n", args...)
}

func (p peer) read() (f frame, err error) {
	line, err := p.in.ReadBytes('\n')
	if err == nil {
		err = json.Unmarshal(line, &f)
	}
	return f, err
}

func (p peer) call(method, params string) json.RawMessage {
	p.write(`"id":0,"method":%q,"params":%s`, method, params)
	for {
		if f, err := p.read(); err != nil {
			panic(err)
		} else if f.Method == "" {
			return f.Result
		}
	}
}

func (p peer) update(format string, args ...any) {
	p.write(`"method":"session/update","params":{"sessionId":"s","update":{%s}}`, fmt.Sprintf(format, args...))
}

func (p peer) say(text string) {
	p.update(`"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":%q}`, text)
}

// runProbe is an ACP agent that measures drover from where an agent stands. Its
// prompt is "gate CALLS" or "stream PIECES MILLISECONDS".
func runProbe() {
	p := peer{bufio.NewReader(os.Stdin), os.Stdout}
	for {
		f, err := p.read()
		if err != nil {
			os.Exit(0)
		}
		result := `{}`
		switch f.Method {
		case "initialize":
			result = `{"protocolVersion":1,"agentCapabilities":{}}`
		case "session/new":
			result = `{"sessionId":"s"}`
		case "session/prompt":
			var count, pause int
			verb, numbers, _ := strings.Cut(f.Params.Prompt[0].Text, " ")
			if _, _ = fmt.Sscan(numbers, &count, &pause); verb == "gate" {
				p.timeGate(count)
			} else {
				p.stream(count, time.Duration(pause)*time.Millisecond)
			}
			result = `{"stopReason":"end_turn"}`
		}
		if f.ID != nil {
			p.write(`"id":%s,"result":%s`, f.ID, result)
		}
	}
}

// timeGate answers with the median times of a call at the gate and of a raw sync.
// Each follows a pause, as a call follows the model's thinking.
func (p peer) timeGate(calls int) {
	const thinking = 5 * time.Millisecond
	var gate, raw samples
	sync := syncer(".")
	for n := range calls {
		call := fmt.Sprintf(`"toolCallId":"%d","title":"test","kind":"execute","rawInput":{"command":"go test ./%s -run Test%[1]d | tail -5"}`, n, word(n))
		time.Sleep(thinking)
		gate.time(func() {
			p.update(`"sessionUpdate":"tool_call","status":"pending",%s`, call)
			answer := p.call("session/request_permission", `{"sessionId":"s","toolCall":{`+call+
				`},"options":[{"optionId":"yes","name":"Yes","kind":"allow_once"},{"optionId":"no","name":"No","kind":"reject_once"}]}`)
			if !strings.Contains(string(answer), `"yes"`) {
				panic(string(answer))
			}
		})
		p.update(`"sessionUpdate":"tool_call_update","toolCallId":"%d","status":"completed","rawOutput":"ok %s"`, n, word(n))
		time.Sleep(thinking)
		raw.time(sync)
	}
	p.say(fmt.Sprint(gate.median(), raw.median()))
}

func (p peer) stream(pieces int, pause time.Duration) {
	for n := range pieces {
		p.say(word(n))
		time.Sleep(pause)
	}
}

// word differs by more than its digits for each number, so that no loop is seen.
func word(n int) string {
	letters := make([]byte, 8)
	for i, bits := 0, uint64(n+1)*0x9e3779b97f4a7c15; i < len(letters); i, bits = i+1, bits/26 {
		letters[i] = 'a' + byte(bits%26)
	}
	return string(letters)
}
