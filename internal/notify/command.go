package notify

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/notify/notice"
	"github.com/drover-sh/drover/internal/sys/proc"
	"github.com/drover-sh/drover/internal/sys/text"
)

// exitTempFail is how a program asks to be tried later, by sysexits.h.
const exitTempFail = 75

// runCommand gives the notification to a program on its stdin.
//
// The program handles an agent's text, so the API takes it for that session's
// agent: it can read the session, and cannot approve or send.
func (s *Service) runCommand(ctx context.Context, target config.Target, n drover.Notification) *notice.Setback {
	dir := filepath.Dir(s.Home.Config)
	process, err := proc.Start(proc.Spec{
		Command: target.Command, Dir: dir, Tracker: s.Tracker,
		Env: append(slices.Clone(s.Env), "PWD="+dir, "DROVER_SESSION="+n.Session),
	})
	if err != nil {
		return &notice.Setback{Kind: notice.Away, Why: text.Line(err.Error(), whyLength)}
	}
	defer process.Close()

	// A program need not read its input, and its output means nothing.
	go func() {
		_, _ = process.Stdin.Write(encode(n))
		_ = process.Stdin.Close()
	}()
	exited := make(chan proc.Exit, 1)
	go func() {
		_, _ = io.Copy(io.Discard, process.Stdout)
		exited <- process.Wait()
	}()

	select {
	case <-ctx.Done():
		return &notice.Setback{Kind: notice.Fault, Why: fmt.Sprintf("the command did not end within %s", target.Timeout)}
	case exit := <-exited:
		if exit.Code == 0 && !exit.KeeperLost {
			return nil
		}
		exit.Stderr = withoutURLs(text.Masker(slices.Concat(s.Env, s.Settings().ForgeTokens(s.Env))).Replace(exit.Stderr))
		setback := &notice.Setback{Kind: notice.Fault, Why: "the command failed (" + exit.String() + ")"}
		if exit.Code == exitTempFail {
			setback.Kind = notice.Away
		}
		return setback
	}
}

// withoutURLs hides what is often a webhook's only password.
func withoutURLs(output string) string {
	var kept strings.Builder
	for line := range strings.Lines(output) {
		for word := range strings.FieldsSeq(line) {
			if strings.Contains(word, "://") {
				word = "[URL]"
			}
			kept.WriteString(word + " ")
		}
		kept.WriteByte('\n')
	}
	return kept.String()
}
