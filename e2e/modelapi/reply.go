package modelapi

import (
	"encoding/json"
	"net/http"
	"time"
)

// What a reply reports having used, unless [Reply.Using] says otherwise.
const (
	InputTokens  = 1000
	OutputTokens = 100
)

// A Reply is what the API does with a request. The zero Reply is a success
// that says nothing.
type Reply struct {
	blocks  []block
	stop    stop
	usage   *Usage
	failure *Failure
	window  *window
	dropped bool
	after   <-chan struct{}
	// ends, if set, keeps the response open after its last block.
	ends <-chan struct{}
}

type blockKind int

const (
	textBlock blockKind = iota
	thinkingBlock
	toolBlock
)

type block struct {
	kind blockKind
	// body is the text, or a tool's arguments as JSON.
	body string
	tool string
}

type stop int

const (
	finished stop = iota
	refused
	outOfTokens
)

// window is the state of the plan's five-hour limit.
type window struct {
	used     float64
	resetsAt time.Time
	// calm leaves out the warning. overage lets a call through a spent window.
	calm, overage bool
}

// Usage is the tokens of one model call.
type Usage struct{ Input, Output, CacheRead int }

// A Failure is an HTTP error.
type Failure struct {
	Status int
	// Type and Message default to what the service sends with Status.
	Type       string
	Message    string
	RetryAfter time.Duration
	// Final tells the client not to retry by itself, so that one scripted
	// failure is one failed turn.
	Final bool
}

// Text says text, streamed a word at a time.
func Text(text string) Reply {
	return Reply{blocks: []block{{kind: textBlock, body: text}}}
}

// Shell runs a command with whichever shell tool the request offers, so that
// one script serves every agent.
func Shell(command string) Reply { return ToolCall(shellTool, shellInput{command}) }

// shellTool is a name that each dialect replaces with its agent's own.
const shellTool = "<shell>"

type shellInput struct {
	Command string `json:"command"`
}

// Thinking reasons without saying anything.
func Thinking(text string) Reply {
	return Reply{blocks: []block{{kind: thinkingBlock, body: text}}}
}

// ToolCall calls the agent's tool of that name. input must marshal to a JSON object.
func ToolCall(name string, input any) Reply {
	arguments, err := json.Marshal(input)
	if err != nil {
		panic(err)
	}
	return Reply{blocks: []block{{kind: toolBlock, tool: name, body: string(arguments)}}}
}

// Blocks joins the texts, thoughts and tool calls of parts into one reply.
func Blocks(parts ...Reply) Reply {
	var reply Reply
	for _, part := range parts {
		reply.blocks = append(reply.blocks, part.blocks...)
	}
	return reply
}

// Refusal is the provider's content filter.
func Refusal() Reply { return Reply{stop: refused} }

// MaxTokens says text and is cut at the output limit.
func MaxTokens(text string) Reply {
	reply := Text(text)
	reply.stop = outOfTokens
	return reply
}

// Error fails the request.
func Error(failure Failure) Reply { return Reply{failure: &failure} }

// UsageLimit rejects the request because the plan's five-hour window is spent.
// Agents tell it from a plain 429 only when they pay with a login.
func UsageLimit(resetsAt time.Time) Reply {
	reply := Error(Failure{Status: http.StatusTooManyRequests, Final: true})
	reply.window = &window{used: 1, resetsAt: resetsAt}
	return reply
}

// Hang sends nothing until the client leaves.
func Hang() Reply { return Reply{}.After(make(chan struct{})) }

// After sends nothing until release closes or the client leaves.
func (r Reply) After(release <-chan struct{}) Reply {
	r.after = release
	return r
}

// Dropped cuts the response off in the middle of the reply's last block.
func (r Reply) Dropped() Reply {
	r.dropped = true
	return r
}

// NearLimit adds a warning that the fraction used, below 1, of the plan's
// five-hour window is gone, and that the account has no overage.
func (r Reply) NearLimit(used float64, resetsAt time.Time) Reply {
	r.window = &window{used: used, resetsAt: resetsAt}
	return r
}

// OnPlan adds the fraction used, below 1, of the plan's five-hour window, with no warning.
func (r Reply) OnPlan(used float64, resetsAt time.Time) Reply {
	r.window = &window{used: used, resetsAt: resetsAt, calm: true}
	return r
}

// OnOverage adds that the five-hour window is spent, and that the call was paid
// for on top of the plan.
func (r Reply) OnOverage(resetsAt time.Time) Reply {
	r.window = &window{used: 1, resetsAt: resetsAt, overage: true}
	return r
}

// EndingAfter streams the reply's blocks, and its usage and end only once
// release closes. The Gemini dialect does not wait.
func (r Reply) EndingAfter(release <-chan struct{}) Reply {
	r.ends = release
	return r
}

// Using sets the tokens that the reply reports.
func (r Reply) Using(usage Usage) Reply {
	r.usage = &usage
	return r
}

func (r Reply) used() Usage {
	if r.usage == nil {
		return Usage{Input: InputTokens, Output: OutputTokens}
	}
	return *r.usage
}
