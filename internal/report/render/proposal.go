package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report/words"
	"github.com/drover-sh/drover/internal/sys/text"
)

// The evidence stands between these, so that it can be replaced while people's edits of the body stay.
const (
	evidenceStart = "<!-- drover's evidence -->"
	evidenceEnd   = "<!-- end of drover's evidence -->"
	titleLength   = 120
)

var (
	// A template's front matter and comments are for whoever fills it in.
	instructions = lazyRegexp(`(?s)\A---\n.*?\n---\n|<!--.*?(?:-->|\z)`)
	heading      = lazyRegexp(`^#{1,6} `)
	aboutWhy     = lazyRegexp(`(?i)\b(why|motivation|context|background|problem|summary|description)\b`)
	aboutWhat    = lazyRegexp(`(?i)\b(what|changes|solution|summary|description)\b`)
	aboutTests   = lazyRegexp(`(?i)\b(test(s|ed|ing)?|verif\w+|validation)\b`)
	// Code is matched first, and so left as it is.
	reference = lazyRegexp("`[^`\n]*`|\\B@[\\w-][\\w/-]*|[\\w./-]*[#!]\\d+|\\b(?i:gh)-\\d+")
)

// A Proposal is what the body of a task's pull request is made from. Its texts must be masked already.
type Proposal struct {
	Task drover.Task
	// Asked has what people asked of the task, and Answer what its agent said of its work.
	Asked  []string
	Answer string
	Files  drover.Names
	// Template is the repository's, if it has one.
	Template string
}

// PullTitle is the first line of a prompt, made to notify nobody and to close no issue.
func PullTitle(prompt string) string {
	first, _, _ := strings.Cut(strings.TrimLeft(prompt, "# \t\r\n"), "\n")
	return unlinked(text.Line(first, titleLength))
}

func unlinked(s string) string {
	return reference().ReplaceAllStringFunc(s, func(match string) string {
		if match[0] == '`' {
			return match
		}
		return "`" + match + "`"
	})
}

// PullBody puts each part under the template's heading for it, and the other parts before the template.
func PullBody(p Proposal) string {
	var asked, changed document
	for _, prompt := range p.Asked {
		asked.add(quoted(passage("", prompt)))
	}
	files := make([]string, len(p.Files.First))
	for i, file := range p.Files.First {
		files[i] = code(file)
	}
	changed.add(passage("", p.Answer), "Files: "+words.List(files, p.Files.Count)+".")

	lines := strings.Split(unlinked(instructions().ReplaceAllString(text.Printable(strings.ReplaceAll(p.Template, "\r\n", "\n")), "")), "\n")
	var d document
	if p.Task.Issue != 0 {
		d.add(fmt.Sprintf("Closes #%d.", p.Task.Issue))
	}
	under := map[int]document{}
	for _, part := range []struct {
		title, text string
		fits        func(string) bool
	}{
		{"What was asked", asked.post(), aboutWhy().MatchString},
		{"What changed", changed.post(), aboutWhat().MatchString},
		{"What was checked", evidence(p.Task), aboutTests().MatchString},
	} {
		if i := slices.IndexFunc(lines, func(line string) bool { return heading().MatchString(line) && part.fits(line) }); i >= 0 {
			under[i] = append(under[i], part.text)
		} else {
			d.add("## "+part.title, part.text)
		}
	}
	for i, parts := range under {
		lines[i] += "\n\n" + parts.String() + "\n"
	}
	d.add(strings.TrimSpace(strings.Join(lines, "\n")))
	return d.String()
}

// WithEvidence returns a body with the evidence of a task's present head. A body without any stays as it is.
func WithEvidence(body string, task drover.Task) string {
	before, rest, _ := strings.Cut(body, evidenceStart)
	old, after, found := strings.Cut(rest, evidenceEnd)
	if !found || strings.Contains(old, string(task.Head)) {
		return body
	}
	return before + evidence(task) + after
}

func evidence(task drover.Task) string {
	checked, reviewed := "drover ran no check on it.", "drover did not review it."
	if task.Terms.Verify != "" && task.Checked == task.Head {
		checked = "It passed " + code(task.Terms.Verify) + "."
	}
	if task.Reviewed == task.Head {
		reviewed = "drover's review of it is clean."
	}
	return fmt.Sprintf("%s\n\nAn agent did this work as drover's task %s. At commit %s it changes %s.\n\n- %s\n- %s\n\n%s",
		evidenceStart, code(task.Name), task.Head, words.TaskSize(task), checked, reviewed, evidenceEnd)
}

// Answer is the post that answers a comment. to names its author, if the post does not stand in the comment's thread.
func Answer(to, reply, head string) string {
	lead := ""
	if to != "" {
		lead = "To " + code(to) + ":"
	}
	var d document
	d.add(passage(lead, cmp.Or(reply, "The agent has read this, and gave no answer.")), "From drover's agent, at commit "+head+".")
	return d.post()
}
