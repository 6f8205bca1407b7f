package bench

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/assert"
)

// BenchmarkSteadyLoad begins a message every 200 ms, and compares the daemon's
// last quarter with its second. Each session gets ten, and is then closed.
func BenchmarkSteadyLoad(b *testing.B) {
	if *steady == 0 {
		b.Skip("use make steady")
	}
	r := newRig(b, `continue.first_delay = "10ms"
		notify.log = { kind = "command", command = ["true"], on = ["failed", "halted"] }`)
	ctx, stop := context.WithTimeout(b.Context(), *steady)
	defer stop()
	followed := make(chan int)
	go func() {
		events := 0
		for _, err := range r.newClient().Events(ctx, drover.EventQuery{Follow: true}) {
			if err != nil && ctx.Err() == nil {
				b.Error(err)
			}
			events++
		}
		followed <- events
	}()

	names, gauges := []string{"goroutines", "open files", "resident MB", "write-ahead log MB"}, make([]samples, 4)
	pace, messages := time.NewTicker(200*time.Millisecond), 0
	defer pace.Stop()
	for ; ctx.Err() == nil; <-pace.C {
		session := fmt.Sprint("s", messages/10)
		prompt := fmt.Sprintf("!say Looking.\n!tool execute go test ./%s\n!usage 900 0.01\n!tool edit %[1]s.go => a ~> b\n!say Done.", word(messages))
		switch messages++; messages % 10 {
		case 3:
			r.ask("scripted", session, "!fail 529 Overloaded\n"+prompt)
		case 0:
			if messages%100 == 0 {
				_, err := r.client.Wait(b.Context(), r.send(drover.Request{Session: session, Prompt: "!fail 400 invalid request"}).ID)
				assert.NoError(r, err)
			} else {
				r.drover("run", "-s", session, prompt)
			}
			for i, value := range r.gauges() {
				gauges[i] = append(gauges[i], value)
			}
			r.drover("close", session)
		default:
			r.ask("scripted", session, prompt)
		}
	}
	fmt.Printf("  %d messages and %d events in %s\n", messages, <-followed, *steady)
	for i, name := range names {
		quarter := len(gauges[i]) / 4
		report(b, figure{what: name + ", last quarter against second", drover: gauges[i][3*quarter:].median(), baseline: gauges[i][quarter : 2*quarter].median(), atMost: 1.1})
	}
}

func (r *rig) gauges() []float64 {
	info, err := r.client.Daemon(r.Context())
	assert.NoError(r, err)
	scraper := &http.Transport{DisableKeepAlives: true, DialContext: func(context.Context, string, string) (net.Conn, error) { return net.Dial("unix", info.Socket) }}
	reply, err := (&http.Client{Transport: scraper}).Get("http://drover/metrics")
	assert.NoError(r, err)
	defer reply.Body.Close()
	metrics, err := io.ReadAll(reply.Body)
	assert.NoError(r, err)
	var goroutines float64
	_, after, _ := strings.Cut(string(metrics), "\ngo_goroutines ")
	_, err = fmt.Sscan(after, &goroutines)
	assert.NoError(r, err)
	files, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", info.PID))
	assert.NoError(r, err)
	log, err := os.Stat(filepath.Join(r.home, "drover.db-wal"))
	assert.NoError(r, err)
	return []float64{goroutines, float64(len(files)), process(info.PID).megabytes("Rss"), float64(log.Size()) / (1 << 20)}
}
