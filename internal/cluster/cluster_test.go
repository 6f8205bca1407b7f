package cluster_test

import (
	"os"
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/daemon/daemontest"
	"github.com/drover-sh/drover/internal/store/pgtest"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func TestMain(m *testing.M) { os.Exit(daemontest.Main(m)) }

// newFleet starts hosts with the same settings. Their leases outlast the test.
func newFleet(t *testing.T, settings string, names ...string) (hosts []*daemontest.Machine) {
	t.Parallel()
	server := pgtest.Start(t)
	url := pgtest.URL(server.Address, server.NewDatabase())
	for _, name := range names {
		host := daemontest.New(t)
		host.Fleet = config.Fleet{Database: url, Name: name, Lease: time.Hour}
		host.Configure(settings)
		hosts = append(hosts, host.Start())
	}
	return hosts
}

func TestALongLineIsTurnedAwayOnceTheBudgetIsSpent(t *testing.T) {
	a := newFleet(t, "max_parallel = 1\nbudget.day.max_cost = 1", "a")[0]
	a.Send(drover.Request{Prompt: "!await go\n!usage 0 1.5"})
	var last drover.Message
	for range 100 {
		last = a.Send(drover.Request{Prompt: "task"})
	}
	a.Write("go", "")
	assert.Equal(a, drover.AdmissionBudgetSpent, a.Wait(drover.OutcomeNotAdmitted, last.ID).AdmissionReason)
	assert.Equal(a, 1, a.Received())
}

func TestContinuesAreTurnedOffOnEveryHost(t *testing.T) {
	hosts := newFleet(t, "continue.first_delay = '1h'", "a", "b", "c")
	a := hosts[0]
	var waiting []drover.Message
	for _, name := range []string{"b", "c"} {
		waiting = append(waiting, a.Send(drover.Request{Session: name, Labels: drover.Labels{"host": name}, Prompt: "!fail 529 Overloaded"}))
		a.AwaitEvent(name, drover.EventWaiting)
	}
	hosts[2].Stop()
	assert.Must(a.Client.SetContinue(a.Context(), drover.ContinueChange{Enabled: new(false)}))
	for _, message := range waiting {
		a.Wait(drover.OutcomeFailed, message.ID)
	}
}
