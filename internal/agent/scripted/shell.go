package scripted

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os/exec"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"
)

const codeInternalError = -32603

// shell runs a command in the session's directory.
func (t *turn) shell(ctx context.Context, command string, stdin io.Reader, stdout, stderr io.Writer) error {
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", command)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = t.session.dir, stdin, stdout, stderr
	// What the shell leaves running in the background may keep its output open.
	cmd.WaitDelay = 250 * time.Millisecond
	if err := cmd.Run(); !errors.Is(err, exec.ErrWaitDelay) {
		return err
	}
	return nil
}

// run lets a command be a tool.
func (t *turn) run(ctx context.Context, command string) error {
	return t.useTool(ctx, sdk.ToolKindExecute, command, func() (string, error) {
		var output strings.Builder
		err := t.shell(ctx, command, nil, &output, &output)
		return output.String(), err
	})
}

// sayOutput lets a command be the model.
func (t *turn) sayOutput(ctx context.Context, command string) error {
	var stdout, stderr strings.Builder
	err := t.shell(ctx, command, strings.NewReader(t.prompt.Text), &stdout, &stderr)
	said := strings.TrimRight(stdout.String(), "\n")
	switch {
	case err != nil && ctx.Err() != nil:
		return cancelled
	case err != nil:
		return sdk.NewRequestError(codeInternalError, cmp.Or(strings.TrimSpace(stderr.String()), err.Error()), nil)
	case said == "":
		return nil
	default:
		return t.say(ctx, said)
	}
}
