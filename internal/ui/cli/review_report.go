package cli

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report/render"
	"github.com/drover-sh/drover/internal/report/words"
	"github.com/drover-sh/drover/internal/sys/text"
	"github.com/drover-sh/drover/internal/sys/version"
)

// A reportFormat is how a report is printed. It is empty if no flag chose one.
type reportFormat string

const (
	formatText     reportFormat = "text"
	formatMarkdown reportFormat = "markdown"
	formatJSON     reportFormat = "json"
	formatSARIF    reportFormat = "sarif"
)

func (f *reportFormat) addTo(cmd *cobra.Command) {
	f.offer(cmd, "print a review's report", formatText, formatMarkdown, formatJSON, formatSARIF)
}

func (f *reportFormat) offer(cmd *cobra.Command, purpose string, formats ...reportFormat) {
	var names []string
	for _, format := range formats {
		names = append(names, string(format))
	}
	choices := strings.Join(names[:len(names)-1], ", ") + " or " + names[len(names)-1]
	cmd.Flags().Func("format", purpose+" as `FORMAT`: "+choices, func(value string) error {
		if *f = reportFormat(value); !slices.Contains(formats, *f) {
			return errors.New("it is " + choices)
		}
		return nil
	})
	completeFlag(cmd, "format", cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp))
}

// isDocument reports whether only a review has this format.
func (f *reportFormat) isDocument() bool { return *f == formatMarkdown || *f == formatSARIF }

// adoptFormat makes --format json the same as --json, for errors too.
func (a *app) adoptFormat(format reportFormat) error {
	if a.json && format != "" && format != formatJSON {
		return usageError("--json and --format %s exclude each other; give one", format)
	}
	a.json = a.json || format == formatJSON
	return nil
}

func (a *app) printReview(review drover.Review, format reportFormat) error {
	switch format {
	case formatMarkdown:
		return a.print(review, func(out *stream) { out.write(render.Markdown(review)) })
	case formatSARIF:
		log, err := render.SARIF(review, version.String())
		if err != nil {
			return err
		}
		return a.print(review, func(out *stream) { out.write(string(log)) })
	default:
		return a.print(review, func(out *stream) { printReport(out, review) })
	}
}

// printReport ends with the verdict, where a terminal leaves it in sight.
func printReport(out *stream, review drover.Review) {
	about := []string{text.OneLine(review.Target), text.OneLine(render.Short(review.Head)), describeVerify(review)}
	out.line(out.paint(strong, "Review of "+words.Facts(about...)))
	tones := map[drover.FindingStatus]tone{drover.FindingOpen: bad, drover.FindingUnjudged: warning, drover.FindingFixed: good}
	for _, section := range render.Sections(review.Findings) {
		out.line("\n" + out.paint(tones[section.Status], section.Title))
		for i, finding := range section.Findings {
			if i > 0 {
				out.line("")
			}
			printFinding(out, finding)
		}
	}
	if len(review.Findings) > 0 {
		out.line("")
	}
	for _, line := range describeWorkerWaits(out, review, time.Now()) {
		out.line(out.paint(warning, "! ") + line)
	}
	out.line(describeVerdict(out, review))
}

func printFinding(out *stream, f drover.Finding) {
	severity := plain
	if f.Severity == drover.SeverityHigh {
		severity = bad
	}
	fixedIn := ""
	if f.Status == drover.FindingFixed {
		fixedIn = "fixed in " + text.OneLine(render.Short(f.FixingCommit))
	}
	out.line("  " + words.Facts(
		out.paint(strong, text.OneLine(string(f.ThreadID))), out.paint(severity, text.OneLine(string(f.Severity))),
		text.OneLine(render.Place(f.Report)), out.paint(good, fixedIn), out.paint(quiet, text.OneLine(render.Sources(f)))))
	printIndented(out, clean(f.Summary))
	notes := render.Notes(f)
	if draft := f.FollowUpDraft; draft != nil {
		notes = append(notes, render.Note{Label: "Follow-up draft", Text: draft.Title + "\n" + draft.Body})
	}
	for _, note := range notes {
		printIndented(out, out.paint(quiet, note.Label+": ")+clean(note.Text))
	}
}

// printIndented keeps every line of a finding from passing for one of drover's.
func printIndented(out *stream, safe string) {
	const indent = "    "
	safe = strings.ReplaceAll(strings.TrimSpace(safe), "\t", indent)
	if room := out.width() - len(indent) - 1; room > 0 {
		safe = ansi.Wrap(safe, room, "")
	}
	for line := range strings.Lines(safe) {
		out.line(strings.TrimRight(indent+line, " \n"))
	}
}
