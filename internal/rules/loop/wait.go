package loop

import (
	"strings"

	"github.com/drover-sh/drover/internal/policy/tool"
)

// waits reports whether a call lets time pass, or looks in on work that runs
// meanwhile. A poll that does so gets far more patience.
func waits(call tool.Call) bool { return isWaitTool(call.Name) || commandWaits(call.Command) }

// pauseOf counts a short sleep by its whole seconds, so that a quick poll gets its half hour too.
func pauseOf(command string) int {
	_, rest, _ := strings.Cut(command, "sleep ")
	if first, next := at(rest, 0), at(rest, 1); first >= '0' && first < '0'+pollCost && (!isAlnum(next) || next == 's') {
		return max(int(first-'0'), 1)
	}
	return pollCost
}

func isWaitTool(name string) bool {
	switch name = strings.ToLower(name); name {
	case "bashoutput", "taskoutput", "agentoutput", "monitor", "write_stdin", "read_background_output", "schedulewakeup":
		return true
	}
	return strings.Contains(name, "wait") || strings.Contains(name, "sleep")
}

// commandWaits looks at words and not at syntax, so that it also sees into
// quotes and other languages: ssh host 'sleep 5', time.sleep(5).
func commandWaits(command string) bool {
	for i := 0; i < len(command); i++ {
		start := i
		i = skip(command, i, isAlnum)
		switch rest := command[i:]; command[start:i] {
		case "sleep", "Sleep", "usleep":
			if isDelay(rest) {
				return true
			}
		case "wait", "watch", "inotifywait", "pidwait", "follow":
			if rest == "" || strings.IndexByte(" \n;=-", rest[0]) >= 0 {
				return true
			}
		case "tail":
			if strings.HasPrefix(rest, " -f") || strings.HasPrefix(rest, " -F") || strings.HasPrefix(rest, " --pid") {
				return true
			}
		case "setTimeout":
			if at(rest, 0) == '(' {
				return true
			}
		}
	}
	return false
}

// isDelay reports whether what follows the word "sleep" is a time other than zero.
func isDelay(rest string) bool {
	if at(rest, 0) != ' ' && at(rest, 0) != '(' {
		return false
	}
	amount := strings.TrimLeft(rest, ` "'0.`)
	return isDigit(at(amount, 0)) || strings.IndexByte("$(-", at(amount, 0)) >= 0
}
