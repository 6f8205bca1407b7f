package codex

import (
	"testing"

	"github.com/drover-sh/drover/internal/sys/assert"
)

func TestConfinement(t *testing.T) {
	for _, c := range []struct {
		mode, profile string
		allowed       []string
		want          confinement
	}{
		{want: confinement{Mode: fullAccess}},
		{allowed: []string{"read-only", "workspace-write"}, want: confinement{Mode: "workspace-write"}},
		{allowed: []string{"read-only"}},
		{mode: "workspace-write", want: confinement{Mode: "workspace-write"}},
		{profile: "own", want: confinement{Profile: "own"}},
		{mode: fullAccess, profile: "own", want: confinement{Profile: "own"}},
		{mode: "read-only", profile: ":workspace", want: confinement{Mode: "read-only"}},
		{mode: "workspace-write", profile: ":" + fullAccess, want: confinement{Mode: "workspace-write"}},
	} {
		assert.Equal(t, c.want, settings{SandboxMode: c.mode, Permissions: c.profile}.confinement(requirements{AllowedSandboxModes: c.allowed}))
	}
}

func TestOnlyUnsetRetryCountsAreLowered(t *testing.T) {
	own := settings{Provider: "own", Providers: map[string]provider{"own": {Name: "Own", StreamRetries: new(9)}}}
	config := own.options("", requirements{}).Config
	assert.Equal(t, 0, config["model_providers.own.request_max_retries"])
	assert.Equal(t, nil, config["model_providers.own.stream_max_retries"])
}
