package checkpoint_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/drover-sh/drover/internal/sys/assert"
)

// BenchmarkWarmTurn times both checkpoints of a message that edits one of 20,000 files.
func BenchmarkWarmTurn(b *testing.B) {
	r := rigFor(b, `git init -qb main; printf '*.o\n/bin\n' >.gitignore`)
	for i := range 20_000 {
		path := filepath.Join(r.dir, fmt.Sprintf("src/part%d/package%d/file%d.go", i/1000, i/20, i))
		assert.NoError(r, os.MkdirAll(filepath.Dir(path), 0o755))
		assert.NoError(r, os.WriteFile(path, fmt.Appendf(nil, "package p%d\n", i), 0o644))
	}
	r.sh(`git add .; git -c gc.auto=0 commit -qm all; git gc -q; git update-index --refresh`)
	r.message(`:`)

	var status, begin, finish time.Duration
	timed := func(total *time.Duration, do func()) {
		began := time.Now()
		do()
		*total += time.Since(began)
	}
	for b.Loop() {
		timed(&status, func() { r.sh(`git status --short`) })
		timed(&begin, func() { r.begin() })
		r.sh(fmt.Sprintf(`echo // >>src/part0/package0/file%d.go`, r.sent%20))
		timed(&finish, func() { r.finish(r.latest()) })
	}
	b.ReportMetric(float64(status.Milliseconds())/float64(b.N), "status-ms")
	b.ReportMetric(float64(begin)/float64(status), "before/status")
	b.ReportMetric(float64(finish)/float64(status), "after/status")
}
