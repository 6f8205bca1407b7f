package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/text"
	"github.com/drover-sh/drover/internal/ui/cli/taskfile"
)

// issueFlags are those by which send takes issues.
type issueFlags struct{ drover.IssuesRequest }

func (f *issueFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().Func("issue", "make a task from each issue `N`, or from the issue at a URL (repeatable)", f.add)
	addLabelFlag(cmd, &f.Label)
}

func addLabelFlag(cmd *cobra.Command, label *string) {
	cmd.Flags().Func("issues", "make a task from each open issue that has `LABEL`", notBlank(label))
}

func (f *issueFlags) given() bool { return len(f.Numbers) > 0 || f.Label != "" }

var errNoIssue = errors.New("it is an issue's number, such as 12 or 3,4, or its URL")

// add takes issues that are set apart by commas. It takes none if any is wrong.
func (f *issueFlags) add(list string) error {
	form := regexp.MustCompile(`^(?:#?([1-9]\d{0,8})|(https?://\S+)/issues/([1-9]\d{0,8})/?(?:[?#]\S*)?)$`)
	var numbers []int
	repository := f.Repository
	for item := range strings.SplitSeq(strings.TrimSuffix(list, ","), ",") {
		parts := form.FindStringSubmatch(strings.TrimSpace(item))
		if parts == nil {
			return errNoIssue
		} else if repository = cmp.Or(repository, parts[2]); parts[2] != "" && !strings.EqualFold(repository, parts[2]) {
			return errors.New("the issues are in several repositories; send each from a checkout of its own")
		}
		number, _ := strconv.Atoi(parts[1] + parts[3]) // The form has made sure of it.
		numbers = append(numbers, number)
	}
	f.Numbers, f.Repository = append(f.Numbers, numbers...), repository
	return nil
}

// takeArgs takes those arguments that name more issues, and returns the others.
func (f *issueFlags) takeArgs(args []string) (rest []string, _ error) {
	for _, arg := range args {
		if len(f.Numbers) == 0 {
			return args, nil
		} else if err := f.add(arg); errors.Is(err, errNoIssue) {
			rest = append(rest, arg)
		} else if err != nil {
			return nil, usageError("%w", err)
		}
	}
	return rest, nil
}

func (a *app) sendIssues(ctx context.Context, client *drover.Client, flags *requestFlags, issues issueFlags, args []string) error {
	args, err := issues.takeArgs(args)
	if err != nil {
		return err
	}
	var extra taskfile.File
	if len(args)+len(flags.files) > 0 {
		if extra, err = flags.prompt(args, a.stdin); err != nil {
			return err
		}
	}
	requests := make([]drover.Request, 1)
	if requests[0], err = flags.sharedRequest(extra); err != nil {
		return err
	}
	flags.budget.makeBatch(requests)
	issues.Request = requests[0]
	results, err := client.SendIssues(ctx, issues.IssuesRequest)
	if err := a.printResult(results, err, func(out *stream) { printIssues(out, results) }); err != nil {
		return err
	}
	if len(results) == 0 {
		a.screen.note(fmt.Sprintf("No open issue has the label %s.", text.OneLine(issues.Label)))
	}
	// Among a label's issues it is usual that some are left.
	if issues.Label == "" && slices.ContainsFunc(results, func(r drover.Issue) bool { return r.State == drover.IssueWaiting || r.State == drover.IssueSkipped }) {
		return exitWith(exitDidNotRun)
	}
	return nil
}

func printIssues(out *stream, issues []drover.Issue) {
	rows := []row{heading(out, "ISSUE", "STATE", "TASK", "TITLE")}
	for _, issue := range issues {
		tone := map[drover.IssueState]tone{drover.IssueTaken: active, drover.IssueKnown: quiet, drover.IssueWaiting: warning, drover.IssueSkipped: warning}[issue.State]
		r := row{cells: []string{fmt.Sprint("#", issue.Number), out.paint(tone, clean(string(issue.State))), cmp.Or(clean(issue.Task), "-"), text.OneLine(issue.Title)}}
		if issue.Detail != "" {
			r.notes = []string{text.OneLine(issue.Detail)}
		}
		rows = append(rows, r)
	}
	if len(issues) > 0 {
		out.table(rows)
	}
}
