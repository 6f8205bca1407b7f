// Package credentials knows where people keep theirs. The tool policy and the
// sandbox both go by it.
package credentials

import (
	"path"
	"strings"

	"github.com/drover-sh/drover/internal/agent/known"
)

// InHome are files and folders in a home. The same names in a project are the project's own.
var InHome = append(agentsLogins(), []string{
	".ssh", ".gnupg", ".password-store", ".netrc", ".git-credentials", ".config/git/credentials", ".Xauthority",
	".aws", ".azure", ".config/gcloud", ".oci", ".kube/config", ".docker/config.json", ".config/containers/auth.json",
	".vault-token", ".terraform.d/credentials.tfrc.json", ".pulumi/credentials.json", ".s3cfg", ".boto", ".databrickscfg",
	".config/doctl", ".config/hcloud", ".fly/config.yml", ".config/.wrangler/config", ".config/netlify",
	".local/share/com.vercel.cli/auth.json", ".config/helm/registry",
	".config/gh/hosts.yml", ".config/hub", ".config/glab-cli", ".config/tea", ".config/github-copilot", ".config/op",
	".config/rclone/rclone.conf", ".config/sops/age", ".npmrc", ".pypirc", ".gem/credentials", ".cargo/credentials",
	".cargo/credentials.toml", ".m2/settings.xml", ".gradle/gradle.properties", ".config/pypoetry/auth.toml",
	".composer/auth.json", ".config/composer/auth.json", ".pgpass", ".my.cnf", ".cache/huggingface/token", ".cache/huggingface/stored_tokens",
	".local/share/keyrings", ".local/share/kwalletd", "Library/Keychains",
	".mozilla", ".config/google-chrome", ".config/chromium", ".config/BraveSoftware", ".config/microsoft-edge",
	"Library/Cookies", "Library/Application Support/Google/Chrome", "Library/Application Support/Firefox",
}...)

func agentsLogins() (names []string) {
	for _, agent := range known.Agents {
		for name := range strings.FieldsSeq(agent.Logins) {
			names = append(names, path.Join(agent.Dir, name))
		}
		names = append(names, strings.Fields(agent.LooseLogins)...)
	}
	return names
}

// PublicInHome lie among those, and give nothing away. So do the public keys in .ssh.
var PublicInHome = [...]string{".ssh/known_hosts", ".ssh/config", ".aws/config"}

// System are the machine's own.
var System = [...]string{"/etc/shadow", "/etc/gshadow", "/etc/ssl/private", "/run/secrets", "/var/run/secrets"}

// moved has, for each variable that moves credentials, their names under its value.
var moved = [...]struct{ variable, names string }{
	{"GH_CONFIG_DIR", "hosts.yml"},
	{"DOCKER_CONFIG", "config.json"},
	{"CARGO_HOME", "credentials credentials.toml"},
	{"HF_HOME", "token stored_tokens"},
	{"XDG_RUNTIME_DIR", "containers/auth.json"},
	{"GNUPGHOME", "."},
	{"CLOUDSDK_CONFIG", "."},
	{"AZURE_CONFIG_DIR", "."},
	{"PASSWORD_STORE_DIR", "."},
	{"KUBECONFIG", "."},
	{"NPM_CONFIG_USERCONFIG", "."},
	{"npm_config_userconfig", "."},
	{"NETRC", "."},
	{"PGPASSFILE", "."},
	{"XAUTHORITY", "."},
	{"SOPS_AGE_KEY_FILE", "."},
	{"REGISTRY_AUTH_FILE", "."},
	{"AWS_SHARED_CREDENTIALS_FILE", "."},
	{"AWS_WEB_IDENTITY_TOKEN_FILE", "."},
	{"GOOGLE_APPLICATION_CREDENTIALS", "."},
}

// Named returns the credentials that an environment has moved from their usual places.
func Named(getenv func(string) string) (paths []string) {
	add := func(variable, name string) {
		for dir := range strings.SplitSeq(getenv(variable), ":") {
			if path.IsAbs(dir) && dir != "/dev/null" {
				paths = append(paths, path.Join(dir, name))
			}
		}
	}
	for _, agent := range known.Agents {
		for name := range strings.FieldsSeq(agent.Logins + " " + agent.LooseLogins) {
			add(agent.DirVariable, name)
		}
	}
	for _, m := range moved {
		for name := range strings.FieldsSeq(m.names) {
			add(m.variable, name)
		}
	}
	for _, name := range InHome {
		if rest, ok := strings.CutPrefix(name, ".config/"); ok {
			add("XDG_CONFIG_HOME", rest)
		} else if rest, ok := strings.CutPrefix(name, ".local/share/"); ok {
			add("XDG_DATA_HOME", rest)
		} else if rest, ok := strings.CutPrefix(name, ".cache/"); ok {
			add("XDG_CACHE_HOME", rest)
		}
	}
	return paths
}
