package web

import (
	"embed"
	"fmt"
	"html/template"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report/render"
	"github.com/drover-sh/drover/internal/report/words"
	"github.com/drover-sh/drover/internal/sys/text"
)

//go:embed templates
var templateFiles embed.FS

// They are parsed at first use, since every command has them and few need them.
var templates func() *template.Template

func init() {
	templates = sync.OnceValue(func() *template.Template {
		return template.Must(template.New("").Funcs(functions()).ParseFS(templateFiles, "templates/*.html"))
	})
}

func functions() template.FuncMap {
	return template.FuncMap{
		"render": renderTemplate, "path": pathOf, "plain": plain, "marked": marked, "sentence": sentence, "prose": prose, "markdown": markdown,
		"diffLines": diffLines, "askedLines": askedLines, "overflow": overflow, "clock": clock, "date": date, "countdown": countdown, "tickLabel": tickLabel,
		"standing": standing, "sessionStanding": sessionStanding, "reviewStanding": reviewStanding, "taskStanding": taskStanding, "delivery": delivery, "who": who,
		"count": words.Count[int], "agentOn": words.AgentOn, "millis": words.Millis, "dollars": words.Dollars, "tokens": words.Tokens, "tool": words.Tool,
		"check": words.Check, "unreviewed": words.Unreviewed, "explanation": words.Explanation, "headline": words.Headline, "needs": words.Needs, "facts": words.Facts,
		"answered": words.Answered, "unanswered": words.Unanswered, "line": text.Line, "gist": words.Gist,
		"taskFacts": words.TaskFacts, "taskSize": words.TaskSize, "taskCost": words.TaskCost, "evidence": words.Evidence, "landed": words.Landed, "pullFacts": words.PullFacts,
		"found": render.Found, "place": render.Place, "notes": render.Notes, "sources": render.Sources, "short": render.Short, "pullStanding": render.PullStanding,
		"verifyStanding": render.VerifyStanding, "taskNews": words.TaskNews, "cancelOffer": cancelOffer,
		"ending":    func(m drover.Message) string { return words.Facts(words.Ending(m)...) },
		"usage":     func(u drover.Usage) string { return words.Facts(words.Usage(u)...) },
		"spent":     func(u drover.Usage) string { u.ToolCalls = 0; return words.Facts(words.Usage(u)...) },
		"subject":   func(n drover.Need) string { _, subject := words.Need(n); return subject },
		"waited":    func(e drover.Effort) int64 { total, _ := words.Waited(e); return total },
		"waitedFor": func(e drover.Effort) string { _, causes := words.Waited(e); return causes },
	}
}

func renderTemplate(name string, data any) (template.HTML, error) {
	var html strings.Builder
	err := templates().ExecuteTemplate(&html, name, data)
	return template.HTML(strings.TrimSpace(html.String())), err
}

// renderRegions returns the parts of a page that can change, by name.
func renderRegions(page string, c content) (map[string]template.HTML, error) {
	regions := map[string]template.HTML{}
	var err error
	for _, t := range templates().Templates() {
		// The escaper adds variants of a template, with a $ in their names.
		if name := t.Name(); strings.HasPrefix(name, page+"/") && !strings.Contains(name, "$") && err == nil {
			regions[name], err = renderTemplate(name, c)
		}
	}
	if session, ok := c.(sessionContent); ok {
		for _, message := range session.States {
			if err == nil {
				regions["state/"+string(message.ID)], err = renderTemplate("state", message)
			}
		}
	}
	return regions, err
}

// pathOf makes one segment of each part.
func pathOf(parts ...any) string {
	var path strings.Builder
	for _, part := range parts {
		path.WriteString("/" + url.PathEscape(fmt.Sprint(part)))
	}
	return path.String()
}

// plain drops what would reorder the text around it.
func plain(untrusted any) string { return text.Printable(fmt.Sprint(untrusted)) }

// sentence shows what stands between backticks as code.
func sentence(untrusted any) template.HTML {
	pieces := strings.Split(plain(untrusted), "`")
	var html strings.Builder
	for i, piece := range pieces {
		switch piece = template.HTMLEscapeString(piece); {
		case i%2 == 0:
			html.WriteString(piece)
		case i == len(pieces)-1:
			html.WriteString("`" + piece)
		default:
			html.WriteString("<code>" + piece + "</code>")
		}
	}
	return template.HTML(html.String())
}

// prose shows text as it was written, with its lines and its fenced code. It takes no mark for emphasis, since a
// sentence about code is full of stars and underscores.
func prose(untrusted string) (html template.HTML) {
	var block, fence string
	end := func() {
		if block = strings.Trim(block, "\n"); fence != "" {
			html += "<pre>" + marked(block) + "</pre>"
		} else if strings.TrimSpace(block) != "" {
			html += `<p class="typed">` + sentence(block) + "</p>"
		}
		block = ""
	}
	for line := range strings.Lines(strings.ReplaceAll(untrusted, "\r\n", "\n")) {
		bare := strings.TrimSpace(line)
		switch info := strings.TrimLeft(bare, "`"); {
		case fence == "" && strings.HasPrefix(bare, "```") && !strings.ContainsAny(info, "` "):
			end()
			fence = strings.TrimSuffix(bare, info)
		case fence != "" && strings.HasPrefix(bare, fence) && info == "":
			end()
			fence = ""
		default:
			block += line
		}
	}
	end()
	return html
}

// date has the year and the zone too.
func date(t time.Time) template.HTML {
	return timeElement(t, "date", t.Local().Format("Mon, Jan 2, 2006, 15:04 MST"))
}

func clock(t time.Time) template.HTML { return timeElement(t, "clock", words.Clock(t, time.Now())) }

func countdown(t time.Time) template.HTML {
	return timeElement(t, "countdown", "in "+words.Span(time.Until(t)))
}

// The script words a time again by its class, in the browser's zone and as it passes.
func timeElement(t time.Time, class, label string) template.HTML {
	return template.HTML(fmt.Sprintf(`<time class="%s" datetime="%s">%s</time>`, class, t.UTC().Format(time.RFC3339), label))
}

func tickLabel(t tick) string {
	return t.Time.Local().Format(map[string]string{"second": "15:04:05", "minute": "15:04", "day": "Jan 2"}[t.Unit])
}
