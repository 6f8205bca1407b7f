package scripted

import (
	"bufio"
	"bytes"
	"context"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"os"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/drover-sh/drover/internal/agent/jsonl"
)

// Serve speaks ACP until stdin or ctx ends. Its args are [--state DIR] and
// [--script FILE]. It expects to own the process, since scripts write to
// stderr and exit.
func Serve(ctx context.Context, stdin io.Reader, stdout io.Writer, args []string) error {
	a, err := newAgent(args)
	if err != nil {
		return err
	}
	a.stdout = &lockedWriter{w: stdout}

	// The SDK reads at once, so input waits until the agent has its client.
	input, feed := io.Pipe()
	defer input.Close()
	a.client = sdk.NewAgentSideConnection(a, a.stdout, input)
	a.client.SetLogger(slog.New(slog.DiscardHandler))
	go relay(feed, stdin)

	select {
	case <-a.client.Done():
	case <-ctx.Done():
	}
	return nil
}

// relay shrinks only the lines that would be too long for the SDK, such as a
// prompt with large attachments.
func relay(feed *io.PipeWriter, stdin io.Reader) {
	defer feed.Close()
	lines := bufio.NewReader(stdin)
	for {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return
		}
		if len(line) > jsonl.MaxLine {
			line, _ = jsonl.NewReader(bytes.NewReader(line)).Next()
			line = append(line, '\n')
		}
		if _, err := feed.Write(line); err != nil {
			return
		}
	}
}

func newAgent(args []string) (*agent, error) {
	const usage = "use --state DIR, --script FILE and --ignore-steps"
	flags := flag.NewFlagSet("scripted-agent", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	stateDir := flags.String("state", "", "")
	scriptFile := flags.String("script", "", "")
	ignoreSteps := flags.Bool("ignore-steps", false, "")
	if err := flags.Parse(args); err != nil {
		return nil, fmt.Errorf("%w; %s", err, usage)
	}
	if flags.NArg() > 0 {
		return nil, fmt.Errorf("unexpected argument %q; %s", flags.Arg(0), usage)
	}

	a := &agent{stateDir: *stateDir, book: playbook{ignoreSteps: *ignoreSteps}, sessions: map[sdk.SessionId]*session{}}
	if *scriptFile != "" {
		source, err := os.ReadFile(*scriptFile)
		if err != nil {
			return nil, fmt.Errorf("reading the script: %w", err)
		}
		if a.book.chapters, err = parseChapters(string(source)); err != nil {
			return nil, fmt.Errorf("%s, %w", *scriptFile, err)
		}
	}
	if *stateDir != "" {
		if err := os.MkdirAll(*stateDir, 0o700); err != nil {
			return nil, fmt.Errorf("making the state directory: %w", err)
		}
	}
	return a, nil
}

// A lockedWriter keeps garbage out of the middle of the SDK's lines.
type lockedWriter struct {
	mu sync.Mutex
	w  io.Writer
}

func (l *lockedWriter) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.w.Write(p)
}
