package daemon

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestReleasingCodeLeavesLessOfItResident(t *testing.T) {
	resident := func() (kilobytes int) {
		status, err := os.ReadFile("/proc/self/status")
		_, after, _ := strings.Cut(string(status), "RssFile:")
		if _, scanErr := fmt.Sscan(after, &kilobytes); err != nil || scanErr != nil {
			t.Fatal(err, scanErr)
		}
		return kilobytes
	}
	before := resident()
	releaseCode()
	if after := resident(); after >= before {
		t.Errorf("%d kB of files were resident, and now %d kB are", before, after)
	}
}
