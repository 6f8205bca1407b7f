package dist

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/mod/module"
)

// manual has a page for a command and for each below it. It does not use
// cobra/doc, which reads help as Markdown and so garbles globs and tables.
func (r Release) manual(cmd *cobra.Command) []file {
	pages := []file{document(pageName(cmd)+".1", r.page(cmd))}
	for _, child := range visible(cmd) {
		pages = append(pages, r.manual(child)...)
	}
	return pages
}

func pageName(cmd *cobra.Command) string { return strings.ReplaceAll(cmd.CommandPath(), " ", "-") }

func visible(cmd *cobra.Command) []*cobra.Command {
	return slices.DeleteFunc(slices.Clone(cmd.Commands()), func(child *cobra.Command) bool { return !child.IsAvailableCommand() })
}

// edition is short enough for a footer, where a pseudo-version would run into the date.
func (r Release) edition() string {
	if commit, err := module.PseudoVersionRev(r.Version); err == nil {
		return commit
	}
	return r.Version
}

func (r Release) page(cmd *cobra.Command) []byte {
	var page roff
	cmd.InitDefaultHelpFlag()
	page.macro(`.TH %s 1 %s "drover %s" "drover manual"`, strings.ToUpper(pageName(cmd)), r.Time.Format(time.DateOnly), r.edition())
	page.macro(".nh\n.ad l") // A flag must not be split, nor a command spread out.
	page.macro(".SH NAME\n%s \\- %s", pageName(cmd), escape(cmd.Short))

	page.macro(".SH SYNOPSIS\n.B %s", escape(cmd.CommandPath()))
	if cmd.HasAvailableSubCommands() && !strings.Contains(cmd.Use, " ") {
		page.text("COMMAND")
	}
	page.text(strings.TrimPrefix(cmd.UseLine(), cmd.CommandPath()))

	page.macro(".SH DESCRIPTION")
	page.prose(cmp.Or(cmd.Long, cmd.Short+"."))
	page.commands(cmd)
	page.macro(".SH OPTIONS")
	cmd.NonInheritedFlags().VisitAll(page.flag)
	cmd.InheritedFlags().VisitAll(page.flag)
	if cmd.Example != "" {
		page.macro(".SH EXAMPLES\n.nf")
		page.text(strings.ReplaceAll(strings.TrimPrefix(cmd.Example, "  "), "\n  ", "\n"))
		page.macro(".fi")
	}
	if cmd.HasParent() {
		page.macro(".SH SEE ALSO\n.BR %s (1)", escape(pageName(cmd.Parent())))
	}
	return []byte(page.String())
}

// roff is the source of a page, in the man macros.
type roff struct{ strings.Builder }

func (page *roff) macro(format string, args ...any) { fmt.Fprintf(page, format+"\n", args...) }

// text writes words that must not be taken for requests.
func (page *roff) text(words string) {
	for line := range strings.Lines(strings.TrimSpace(words)) {
		page.macro(`\&%s`, escape(strings.TrimRight(line, " \t\n")))
	}
}

// prose fills paragraphs, and keeps indented lines as they are.
func (page *roff) prose(help string) {
	for i, paragraph := range strings.Split(strings.Trim(help, "\n"), "\n\n") {
		if i > 0 {
			page.macro(".PP")
		}
		filling := true
		for line := range strings.Lines(strings.ReplaceAll(strings.Trim(paragraph, "\n"), "\t", "  ")) {
			if indented := strings.HasPrefix(line, " "); indented && filling {
				page.macro(".nf")
				filling = false
			} else if !indented && !filling {
				page.macro(".fi")
				filling = true
			}
			page.macro(`\&%s`, escape(strings.TrimRight(line, " \n")))
		}
		if !filling {
			page.macro(".fi")
		}
	}
}

func (page *roff) commands(cmd *cobra.Command) {
	children := visible(cmd)
	if len(children) > 0 {
		page.macro(".SH COMMANDS")
	}
	group := ""
	for _, child := range children {
		if child.GroupID != group {
			group = child.GroupID
			page.macro(".SS %s", escape(cmp.Or(group, "Other commands")))
		}
		page.macro(".TP\n.BR %s (1)", escape(pageName(child)))
		page.text(child.Short)
	}
}

func (page *roff) flag(flag *pflag.Flag) {
	if flag.Hidden || flag.Deprecated != "" {
		return
	}
	value, usage := pflag.UnquoteUsage(flag)
	tag := `\fB` + escape("--"+flag.Name) + `\fR`
	if flag.Shorthand != "" {
		tag = `\fB` + escape("-"+flag.Shorthand) + `\fR, ` + tag
	}
	if value != "" {
		tag += ` \fI` + escape(value) + `\fR`
	}
	if !slices.Contains([]string{"", "false", "0", "0s", "[]"}, flag.DefValue) {
		usage += " (default " + flag.DefValue + ")"
	}
	page.macro(".TP\n%s", tag)
	page.text(usage)
}

// escape keeps each character what it is, so that a command can be pasted into a shell.
func escape(text string) string {
	var escaped strings.Builder
	special := map[rune]string{'\\': `\e`, '-': `\-`, '\'': `\(aq`, '"': `\(dq`, '`': `\(ga`, '~': `\(ti`, '^': `\(ha`}
	for _, c := range text {
		switch spelled, found := special[c]; {
		case found:
			escaped.WriteString(spelled)
		case c > '~':
			fmt.Fprintf(&escaped, `\[u%04X]`, c)
		default:
			escaped.WriteRune(c)
		}
	}
	return escaped.String()
}
