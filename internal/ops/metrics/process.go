package metrics

import (
	"fmt"
	"os"
	"runtime"
	"syscall"
	"time"
)

// writeProcess uses the names of Prometheus's own Go client, which dashboards
// know. What the system does not tell is left out.
func writeProcess(p *page, started time.Time) {
	gauge := func(name, help string, value float64) { p.family(kindGauge, name, help).sample(value) }

	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	gauge("go_goroutines", "Goroutines that exist.", float64(runtime.NumGoroutine()))
	gauge("go_memstats_heap_alloc_bytes", "Heap that is allocated and not yet freed.", float64(memory.HeapAlloc))
	gauge("go_memstats_sys_bytes", "Memory that the runtime got from the system.", float64(memory.Sys))
	p.family(kindCounter, "go_memstats_alloc_bytes_total", "Heap that was ever allocated.").sample(float64(memory.TotalAlloc))

	gauge("process_start_time_seconds", "When the daemon started, in Unix time.", float64(started.UnixMilli())/1e3)
	var used syscall.Rusage
	if syscall.Getrusage(syscall.RUSAGE_SELF, &used) == nil {
		cpu := time.Duration(used.Utime.Nano() + used.Stime.Nano())
		p.family(kindCounter, "process_cpu_seconds_total", "The daemon's CPU time, without its agents'.").sample(cpu.Seconds())
	}
	if files, err := os.ReadDir("/dev/fd"); err == nil {
		gauge("process_open_fds", "Open file descriptors.", float64(len(files)))
	}
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) == nil {
		gauge("process_max_fds", "The limit on open file descriptors.", float64(limit.Cur))
	}
	var virtual, resident int
	pages, _ := os.ReadFile("/proc/self/statm")
	if _, err := fmt.Sscan(string(pages), &virtual, &resident); err == nil {
		gauge("process_resident_memory_bytes", "The daemon's resident memory.", float64(resident*os.Getpagesize()))
	}
}
