package claude

import (
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"time"

	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/sys/proc"
)

// A registration is what a CLI says of itself in the folder "sessions". One
// that is killed leaves it behind.
type registration struct {
	PID       int
	SessionID string
	// StartedAt is in Unix milliseconds, and a little later than the process began.
	StartedAt int64
	ProcStart string
}

// alive tells the process from a later one with its pid.
func (r registration) alive() bool {
	born, alive := proc.Born(r.PID)
	if runtime.GOOS == "darwin" {
		return alive && !time.Unix(0, born).After(time.UnixMilli(r.StartedAt))
	}
	return alive && (r.ProcStart == "" || r.ProcStart == strconv.FormatInt(born, 10))
}

func (a archive) registrations() (live []registration) {
	folder := filepath.Join(string(a), "sessions")
	files, _ := os.ReadDir(folder)
	for _, file := range files {
		if !file.Type().IsRegular() || filepath.Ext(file.Name()) != ".json" {
			continue
		}
		var r registration
		data, _ := os.ReadFile(filepath.Join(folder, file.Name()))
		if _ = json.Unmarshal(data, &r); r.SessionID != "" && r.alive() {
			live = append(live, r)
		}
	}
	return live
}

func (a archive) Claimed() (conversations []string) {
	for _, r := range a.registrations() {
		conversations = append(conversations, r.SessionID)
	}
	return conversations
}

func (a archive) Holder(conversation string) (agent.Holder, bool) {
	for _, r := range a.registrations() {
		if r.SessionID == conversation {
			return agent.Holder{Program: "Claude Code", PID: r.PID, Advice: "leave it with /exit"}, true
		}
	}
	return agent.Holder{}, false
}
