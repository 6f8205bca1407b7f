package reviews

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/drover-sh/drover/internal/agent/proc"
	"github.com/drover-sh/drover/internal/git"
	"github.com/drover-sh/drover/internal/rules/review"
)

// outputBytes is how much of the end of the verify command's output is kept.
const outputBytes = 8 << 10

// verify runs the command under a keeper, as it is the reviewed code that runs.
func (d *desk) verify(ctx context.Context) (review.Input, error) {
	purpose := forVerifying
	if d.Round.Fix.Head != "" {
		purpose = forFixing
	}
	dir, err := d.checkOut(ctx, purpose)
	if err != nil {
		return nil, err
	}
	if purpose == forFixing {
		if err := d.mustBeAtTheFix(ctx, dir); err != nil {
			return nil, err
		}
		defer d.sweep(context.WithoutCancel(ctx), dir)
	}
	process, err := proc.Start(proc.Spec{
		Command: []string{"/bin/sh", "-c", "exec 2>&1 </dev/null\n" + d.Spec.Verify}, Dir: dir, Herd: d.Herd,
		Env: append(d.strangerEnv(), "PWD="+dir, "DROVER_SESSION="+string(d.ID)),
	})
	if err != nil {
		return nil, fmt.Errorf("the verify command could not be started: %w", err)
	}
	limited, cancel := context.WithTimeout(ctx, d.Spec.VerifyTimeout)
	defer cancel()
	stopWatching := context.AfterFunc(limited, process.End)

	var output tail
	_, _ = io.Copy(&output, process.Stdout) // However it ends, the exit status tells.
	exit := process.Wait()
	process.Close()
	result := review.Verified{Passed: exit.Code == 0 && !exit.KeeperLost, Ending: d.mask(exit.String())}
	if !stopWatching() {
		result.Passed, result.Ending = false, fmt.Sprintf("it did not end within %s", d.Spec.VerifyTimeout)
	}
	// Masking comes before the last cut, so that no secret is cut in half.
	masked := d.mask(ansi.Strip(string(output)))
	result.Output = strings.ToValidUTF8(masked[max(len(masked)-outputBytes, 0):], "")
	return result, nil
}

// mustBeAtTheFix fails if the fixer's branch was moved while the review was stopped.
func (d *desk) mustBeAtTheFix(ctx context.Context, dir string) error {
	tree, err := git.Open(ctx, dir, d.strangerEnv())
	if err != nil {
		return err
	}
	head, err := tree.Resolve(ctx, "HEAD")
	if err == nil && head != d.Round.Fix.Head {
		err = fmt.Errorf("the branch %s has moved from the fixer's commit %.10s, which is the one to verify; rename the branch", d.FixerBranch(), d.Round.Fix.Head)
	}
	return err
}

// sweep keeps what the command made from passing for the fixer's work. The
// inspection has found that nothing else is uncommitted there.
func (d *desk) sweep(ctx context.Context, dir string) {
	if err := d.repo.ResetCheckout(ctx, dir); err != nil {
		d.Service.Log.Warn("cannot remove what the verify command made", "review", d.ID, "error", err)
	}
}

// A tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(data []byte) (int, error) {
	if *t = append(*t, data...); len(*t) > 4*outputBytes {
		*t = append((*t)[:0], (*t)[len(*t)-2*outputBytes:]...)
	}
	return len(data), nil
}
