package e2e_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/drover-sh/drover/internal/sys/assert"
)

// scrape reads a page as Prometheus does. A histogram gives its count.
func (u *user) scrape(response *http.Response) map[string]float64 {
	u.Helper()
	assert.Equal(u, []any{200, expfmt.TypeTextPlain}, []any{response.StatusCode, expfmt.ResponseFormat(response.Header).FormatType()})
	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(response.Body)
	assert.NoError(u, err)
	samples := map[string]float64{}
	for name, family := range families {
		if family.GetHelp() == "" || strings.HasSuffix(name, "_total") != (family.GetType().String() == "COUNTER") {
			u.Errorf("%s is a %s with the help %q", name, family.GetType(), family.GetHelp())
		}
		for _, m := range family.GetMetric() {
			key := []string{name}
			for _, label := range m.GetLabel() {
				key = append(key, label.GetValue())
			}
			samples[strings.Join(key, " ")] = m.GetCounter().GetValue() + m.GetGauge().GetValue() + float64(m.GetHistogram().GetSampleCount())
		}
	}
	return samples
}

func TestMetricsTellWhatHappened(t *testing.T) {
	c := newAPICaller(t)
	c.listenOn("127.0.0.1:0", "")
	c.exits(0, "run", "-s", "done", "!usage 1200 0.25\n!tool read a\n!fail 529 Overloaded\n!usage 300 0\n!say ok")
	c.exits(0, "close", "done")
	c.exits(3, "send", "-s", "done", "too late")
	c.exits(0, "run", "-s", "idle", "hello")
	c.exits(0, "send", "-s", "asks", "--policy", "ask", "!tool execute make")
	c.sees("asks", `"type":"approval"`)
	c.exits(0, "send", "-s", "held", "!limit 5h")
	c.sees("held", `"type":"waiting"`)
	c.exits(0, "send", "-s", "held", "--if-busy", "queue", "next")

	response := c.open("GET /metrics", "", "")
	defer response.Body.Close()
	samples, got := c.scrape(response), map[string]float64{}
	for _, varies := range []string{"drover_commit_duration_seconds", "drover_commit_events", "drover_store_bytes", "go_goroutines", "process_cpu_seconds_total"} {
		assert.Equal(c, []any{varies, true}, []any{varies, samples[varies] > 0})
		delete(samples, varies)
	}
	for key, value := range samples {
		if name, ours := strings.CutPrefix(key, "drover_"); ours && value != 0 && !strings.HasPrefix(name, "build_info ") {
			got[name] = value
		}
	}
	assert.Equal(c, map[string]float64{
		"sessions closed": 1, "sessions idle": 1, "sessions waiting": 2, "open_messages": 3, "pending_approvals": 1,
		"admissions_total run": 4, "admissions_total queued": 1, "admissions_total blocked": 1,
		"outcomes_total completed": 2, "outcomes_total not_admitted": 1,
		"continues_total transient": 1, "continues_total usage_limit": 1,
		"tool_decisions_total allow": 1, "tool_decisions_total ask": 1,
		"account_held scripted usage_limit": 1, "tokens_total scripted": 1500, "cost_usd_total scripted": 0.25,
	}, got)

	url := c.daemon().URL + "/metrics"
	for token, status := range map[string]int{"": 401, c.token("one", "--scope", "read", "--session", "idle"): 403, c.token("all", "--scope", "read"): 200} {
		request, err := http.NewRequestWithContext(c.Context(), http.MethodGet, url, nil)
		assert.NoError(c, err)
		if token != "" {
			request.Header.Set("Authorization", "Bearer "+token)
		}
		response, err := new(http.Transport).RoundTrip(request)
		assert.NoError(c, err)
		if assert.Equal(c, status, response.StatusCode); status == 200 {
			assert.Equal(c, 3.0, c.scrape(response)["drover_open_messages"])
		}
		response.Body.Close()
	}
}
