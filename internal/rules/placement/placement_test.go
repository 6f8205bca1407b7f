package placement

import (
	"strings"
	"testing"

	"github.com/drover-sh/drover"
)

func fleet() []drover.Host {
	host := func(name string, state drover.HostState, running int, labels drover.Labels, agents ...string) drover.Host {
		return drover.Host{Name: name, State: state, Slots: 4, Running: running, Labels: Named(labels, name), Agents: agents}
	}
	return []drover.Host{
		host("busy", drover.HostUp, 4, drover.Labels{"gpu": "yes"}, "claude", "codex"),
		host("calm", drover.HostUp, 1, nil, "claude"),
		host("down", drover.HostAway, 0, drover.Labels{"os": "mac"}, "claude"),
		host("gone", drover.HostRetired, 0, drover.Labels{"os": "bsd"}, "claude", "gemini"),
		host("slow", drover.HostDraining, 0, drover.Labels{"os": "mac"}, "claude"),
	}
}

func TestTheBestHostIsUpSuitsAndHasTheMostRoom(t *testing.T) {
	claude := Need{Agent: "claude"}
	for _, c := range []struct {
		need Need
		want string
	}{
		{claude, "calm"},
		{claude.Without("calm"), "busy"},
		{claude.On("busy"), "busy"},
		{claude.On("slow"), ""},
		{Need{Agent: "codex"}, "busy"},
		{Need{Agent: "codex", Finder: "calm"}, "calm"},
		{Need{Agent: "gemini"}, ""},
		{Need{Agent: "claude", Labels: drover.Labels{"gpu": "yes"}}, "busy"},
		{Need{Agent: "claude", Labels: drover.Labels{"gpu": "yes", "os": "mac"}}, ""},
	} {
		if got, _ := c.need.Best(fleet()); got.Name != c.want {
			t.Errorf("%+v goes to %q, want %q", c.need, got.Name, c.want)
		}
	}
}

func TestLabelsMayWaitForAHostThatIsAwayButNotForOneThatIsRetired(t *testing.T) {
	mac := Need{Agent: "claude", Labels: drover.Labels{"os": "mac"}}
	if err := CheckOffered(fleet(), mac.Labels); err != nil {
		t.Error(err)
	}
	if got := mac.Wait(fleet()); got.Cause != drover.WaitHostAway || !strings.HasSuffix(got.Label, "down is away, slow is draining") {
		t.Errorf("it waits with %+v", got)
	}
	if CheckOffered(fleet(), drover.Labels{"os": "bsd"}) == nil {
		t.Error("a retired host's label is on offer")
	}
}

func TestLabelsAreWords(t *testing.T) {
	for pairs, want := range map[string]string{
		"os=linux,gpu=a-100,os=linux": "gpu=a-100, os=linux", "os": "has no value", "os=a,os=b": "two values",
		"os=": "not valid", "=x": "not valid", "os=a b": "not valid", "os=-a": "not valid", "os=é": "not valid", "a=b=c": "not valid",
	} {
		labels, err := ParseLabels(strings.Split(pairs, ","))
		got := Words(labels)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q gives %q, want %q", pairs, got, want)
		}
	}
}
