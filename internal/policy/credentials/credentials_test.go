package credentials

import (
	"slices"
	"strings"
	"testing"
)

func TestWithheld(t *testing.T) {
	for want, names := range map[bool]string{
		true: `GITHUB_TOKEN GH_ENTERPRISE_TOKEN GITHUB_PAT CI_JOB_TOKEN NPM_TOKEN NODE_AUTH_TOKEN npm_config__auth npm_config_//host/:_authToken
			TWINE_PASSWORD CARGO_REGISTRIES_OURS_TOKEN BUNDLE_GEMS__EXAMPLE__COM AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN
			AZURE_STORAGE_CONNECTION_STRING GOOGLE_APPLICATION_CREDENTIALS TF_TOKEN_app_example_com OP_SESSION_ours DROVER_TOKEN
			SSH_AUTH_SOCK DOCKER_HOST DBUS_SESSION_BUS_ADDRESS TMUX`,
		false: `PATH HOME AWS_REGION AWS_PROFILE GITHUB_PATH GITHUB_REPOSITORY CARGO_HOME npm_config_registry npm_package_author_name UV_KEYRING_PROVIDER
			BUNDLE_BUILD__PG DO_NOT_TRACK DROVER_SESSION GIT_CONFIG_KEY_0 GIT_AUTHOR_NAME DATABASE_URL ANTHROPIC_API_KEY OPENAI_API_KEY GEMINI_API_KEY`,
	} {
		for name := range strings.FieldsSeq(names) {
			if Withheld(name) != want {
				t.Errorf("Withheld(%s) = %v", name, !want)
			}
		}
	}
}

func TestNamed(t *testing.T) {
	named := func(variable, value string) []string {
		return Named(func(name string) string { return map[string]string{variable: value}[name] })
	}
	for _, c := range []struct {
		variable, value string
		want            []string
	}{
		{"KUBECONFIG", "/a:relative:/b", []string{"/a", "/b"}},
		{"CARGO_HOME", "/c/", []string{"/c/credentials", "/c/credentials.toml"}},
		{"npm_config_userconfig", "/npmrc", []string{"/npmrc"}},
		{"NETRC", "/dev/null", nil},
		{"HOME", "/h", nil},
	} {
		if got := named(c.variable, c.value); !slices.Equal(got, c.want) {
			t.Errorf("%s=%s names %q, want %q", c.variable, c.value, got, c.want)
		}
	}
	for variable, want := range map[string]string{
		"XDG_CONFIG_HOME": "/x/gh/hosts.yml", "XDG_DATA_HOME": "/x/keyrings", "XDG_CACHE_HOME": "/x/huggingface/token",
	} {
		if got := named(variable, "/x"); !slices.Contains(got, want) || slices.Contains(got, "/x") {
			t.Errorf("%s names %q, want %s and not the whole folder", variable, got, want)
		}
	}
}
