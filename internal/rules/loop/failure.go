package loop

import "strings"

// tellsOfFailure reads an output for what its exit status may hide, as after a pipe into tail.
func tellsOfFailure(output string) bool {
	const end = 4096
	output = output[max(0, len(output)-end):]
	for _, sign := range []string{"FAIL", "Error:", "error:", "error[", "error TS", "panic:", "Traceback ("} {
		if strings.Contains(output, sign) {
			return true
		}
	}
	// Test runners count, and "0 failed" is a pass.
	for before, rest, ok := strings.Cut(output, " fail"); ok; before, rest, ok = strings.Cut(rest, " fail") {
		if count := strings.TrimRight(before, "0"); count != "" && isDigit(count[len(count)-1]) {
			return true
		}
	}
	return false
}
