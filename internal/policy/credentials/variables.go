package credentials

import (
	"slices"
	"strings"
)

// A Cloud is a provider through which an agent can be paid for.
type Cloud struct {
	// Markers are the words, in lower case, by which an agent's settings choose it.
	Markers []string
	// Prefixes begin the names of its variables.
	Prefixes []string
	// Folder, in the home, has its login. Cache is the part that a refresh writes.
	Folder, Cache string
	// Hosts serve its models and its logins.
	Hosts []string
}

// Clouds are those that sell models.
var Clouds = [...]Cloud{
	{[]string{"bedrock"}, []string{"AWS_"}, ".aws", ".aws/sso/cache", []string{"*.amazonaws.com", "*.api.aws"}},
	{[]string{"vertex"}, []string{"GOOGLE_", "CLOUDSDK_", "GCLOUD_", "GCP_"}, ".config/gcloud", "", []string{"*.googleapis.com"}},
	{
		[]string{"foundry", "azure"},
		[]string{"AZURE_"},
		".azure", ".azure/msal_token_cache.json",
		[]string{"*.openai.azure.com", "*.ai.azure.com", "*.cognitiveservices.azure.com", "login.microsoftonline.com"},
	},
}

// Has reports whether a variable is one of the cloud's.
func (c Cloud) Has(variable string) bool { return hasPrefix(variable, c.Prefixes) }

// services begin the names of variables that belong to a forge, a registry or a cloud.
var services = strings.Fields(`
	GH_ GITHUB_ HOMEBREW_GITHUB_ COPILOT_GITHUB_ ACTIONS_ GITLAB_ GL_ GLAB_ CI_ GITEA_ FORGEJO_ BITBUCKET_ CODEBERG_ SYSTEM_ACCESS
	CIRCLE_ BUILDKITE_ CODECOV_ SONAR_ SNYK_ SENTRY_AUTH GORELEASER_ COSIGN_ GPG_ VSCE_ OVSX_
	NPM_ NODE_AUTH YARN_ BUN_ PNPM_ JSR_ PYPI_ TWINE_ POETRY_ UV_ FLIT_ HATCH_ MATURIN_ PDM_ ANACONDA_ CARGO_ CRATES_ GEM_ RUBYGEMS_
	NUGET_ MAVEN_ OSSRH_ SONATYPE_ GRADLE_ ORG_GRADLE_ HEX_ PUB_ COMPOSER_ COCOAPODS_ ARTIFACTORY_ JFROG_ NEXUS_ CLOUDSMITH_
	DOCKER_ DOCKERHUB_ GHCR_ CR_ QUAY_ REGISTRY_ HELM_ HF_ HUGGING_FACE_ HUGGINGFACE_
	AWS_ AZURE_ ARM_ GOOGLE_ CLOUDSDK_ GCLOUD_ GCP_ FIREBASE_ OCI_ ALIBABA_ ALICLOUD_ IBMCLOUD_ OS_ DIGITALOCEAN_ DO_ HCLOUD_ LINODE_
	VULTR_ SCW_ CLOUDFLARE_ CF_ FASTLY_ VERCEL_ NETLIFY_ HEROKU_ FLY_ RAILWAY_ RENDER_ DENO_ SUPABASE_ACCESS NEON_ PLANETSCALE_
	DATABRICKS_ SNOWFLAKE_ EXPO_TOKEN TF_TOKEN TFE_ TFC_ PULUMI_ VAULT_ CONSUL_ NOMAD_ ARGOCD_ DOPPLER_ OP_ BW_ BWS_ SOPS_ TAILSCALE_ TS_AUTH
	DROVER_`)

// doors lead to a service that would act for the person outside the sandbox.
var doors = strings.Fields(`SSH_AUTH_SOCK SSH_AGENT_PID SSH_ASKPASS GIT_ASKPASS GPG_AGENT_INFO DBUS_SESSION_BUS_ADDRESS TMUX TMUX_PANE STY
	DOCKER_HOST CONTAINER_HOST VSCODE_GIT_IPC_HANDLE VSCODE_IPC_HOOK_CLI KITTY_LISTEN_ON WEZTERM_UNIX_SOCKET NVIM WSL_INTEROP DISPLAY WAYLAND_DISPLAY`)

// Withheld reports whether a variable is a well-known credential, or a way to one.
// A service's other variables, such as AWS_REGION, are not.
func Withheld(variable string) bool {
	name := strings.ToUpper(variable)
	if slices.Contains(doors, name) || strings.HasPrefix(name, "OP_SESSION") || name == "BW_SESSION" ||
		strings.HasPrefix(name, "BUNDLE_") && strings.Contains(name, "__") && !strings.HasPrefix(name, "BUNDLE_BUILD__") {
		return true
	}
	return hasPrefix(name, services) && slices.ContainsFunc(strings.FieldsFunc(name, isSeparator), isSecretWord)
}

func isSeparator(r rune) bool { return r < 'A' || r > 'Z' }

func isSecretWord(word string) bool {
	return word == "PAT" || slices.ContainsFunc([]string{
		"TOKEN", "TOKENS", "KEY", "SECRET", "PASSWORD", "PASS", "PASSPHRASE", "AUTH", "CREDENTIAL", "CREDENTIALS", "JWT", "IDENT", "CONNECTION",
	}, func(end string) bool { return strings.HasSuffix(word, end) })
}

func hasPrefix(name string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}
