package task

import (
	"context"
	"errors"
	"fmt"
	"net"
	"syscall"

	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/task/taskrules"
)

// Task number n has the ports from firstPort + n*portsPerTask on. They lie below those that
// Linux and macOS give to outgoing connections.
const (
	firstPort    = 20000
	portsPerTask = 10
	maxNumber    = 1270
)

func portsOf(number int) (first, last int) {
	first = firstPort + (1+(number-1)%maxNumber)*portsPerTask
	return first, first + portsPerTask - 1
}

// taken reports whether another open task has a task's number, as when that goes on after it had ended.
func taken(all taskrules.Tasks, state taskrules.State) bool {
	for _, other := range all {
		if other.Number == state.Number && other.Name != state.Name {
			return true
		}
	}
	return false
}

// freeNumber returns the lowest number that no open task has, and on whose ports nothing listens.
func freeNumber(all taskrules.Tasks) int {
	used := map[int]bool{}
	for _, state := range all {
		used[state.Number] = true
	}
	number := 1
	for used[number] || number <= maxNumber && !portsAreFree(portsOf(number)) {
		number++
	}
	return number
}

func portsAreFree(first, last int) bool {
	for port := first; port <= last; port++ {
		listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port})
		if errors.Is(err, syscall.EADDRINUSE) {
			return false
		} else if err == nil {
			_ = listener.Close() // Nobody has connected.
		}
	}
	return true
}

// environment returns the variables that tell a task's agent, set-up and check which task they work for.
func (s *Service) environment(ctx context.Context, state session.State) []string {
	if state.Worktree == nil || s.ready(ctx) != nil {
		return nil
	}
	d, release := s.hold(state.Name)
	defer release()
	task, err := s.current(ctx, state.Name)
	if err != nil || task.Number == 0 || task.Settled() {
		task, _ = d.observe(ctx) // Without a number, it gets no variables.
	}
	return variablesOf(task)
}

func variablesOf(task taskrules.State) []string {
	if task.Number == 0 {
		return nil
	}
	first, last := portsOf(task.Number)
	return []string{
		"DROVER_TASK=" + task.Name, fmt.Sprint("DROVER_TASK_NUMBER=", task.Number),
		fmt.Sprint("DROVER_PORT=", first), fmt.Sprint("DROVER_PORT_LAST=", last),
	}
}
