package metrics

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
)

// ContentType is that of [Metrics.Page].
const ContentType = "text/plain; version=0.0.4; charset=utf-8"

type kind string

const (
	kindCounter   kind = "counter"
	kindGauge     kind = "gauge"
	kindHistogram kind = "histogram"
)

// A page is Prometheus's text format. It is written here because every command and every
// keeper would pay for the init of Prometheus's client and its protobuf, measured at 1 ms
// and 200 kB, where a whole `drover run` takes 14 ms.
type page struct{ bytes.Buffer }

type label struct{ name, value string }

// A family takes the samples of one metric, until the next family begins.
type family struct {
	page *page
	name string
}

func (p *page) family(kind kind, name, help string) family {
	fmt.Fprintf(p, "# HELP %s %s\n# TYPE %[1]s %[3]s\n", name, help, kind)
	return family{p, name}
}

func (f family) part(suffix string) family { return family{f.page, f.name + suffix} }

func (f family) sample(value float64, labels ...label) {
	f.page.WriteString(f.name)
	before := "{"
	for _, l := range labels {
		fmt.Fprintf(f.page, `%s%s="%s"`, before, l.name, escape(l.value))
		before = ","
	}
	if len(labels) > 0 {
		f.page.WriteByte('}')
	}
	fmt.Fprintf(f.page, " %s\n", number(value))
}

func escape(value string) string {
	return strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(strings.ToValidUTF8(value, "\uFFFD"))
}

func number(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }
