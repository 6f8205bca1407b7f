package policy

import (
	"path"
	"slices"
	"strings"

	"github.com/drover-sh/drover/internal/rules/policy/shell"
)

// homeCredentials are files and folders in a home. The same names in a project
// are the project's own.
var homeCredentials = [...]string{
	".ssh", ".gnupg", ".password-store", ".netrc", ".git-credentials", ".config/git/credentials",
	".aws", ".azure", ".config/gcloud", ".oci", ".kube/config", ".docker/config.json", ".vault-token",
	".terraform.d/credentials.tfrc.json", ".config/gh/hosts.yml", ".config/hub", ".config/glab-cli", ".config/op",
	".config/rclone/rclone.conf", ".config/sops/age", ".npmrc", ".pypirc", ".gem/credentials", ".cargo/credentials",
	".cargo/credentials.toml", ".m2/settings.xml", ".pgpass", ".my.cnf", ".cache/huggingface/token",
	".claude/.credentials.json", ".claude.json", ".codex/auth.json", ".gemini/oauth_creds.json", ".gemini/.env",
	".local/share/opencode/auth.json", ".local/share/keyrings", "Library/Keychains",
}

var systemCredentials = [...]string{"/etc/shadow", "/etc/gshadow", "/etc/ssl/private", "/run/secrets", "/var/run/secrets"}

func (j *judge) exposesCredentials(f *file) bool {
	if f.access == looks {
		return false
	}
	if f.named(j.site.isCredential) {
		return true
	}
	reach := f.reach()
	if reach == "" {
		return false
	}
	holds := func(name string) bool { return within(name, reach) && j.lookup(name, false).exists }
	if home := j.site.home; home != "" && (within(home, reach) || within(reach, home)) {
		for _, name := range homeCredentials {
			if holds(home + "/" + name) {
				return true
			}
		}
	}
	return slices.ContainsFunc(j.site.logins, holds)
}

func (s *Site) isCredential(name string) bool {
	holds := func(credential string) bool { return withinFold(name, credential) }
	if slices.ContainsFunc(s.logins, holds) || slices.ContainsFunc(systemCredentials[:], holds) && !within(name, s.dir) {
		return true
	}
	if within(name, "/proc") && path.Base(name) == "environ" {
		return true
	}
	if name = s.inSomeHome(name); name == "" || isPublic(name) {
		return false
	}
	return slices.ContainsFunc(homeCredentials[:], holds)
}

// inSomeHome returns a name as seen from the home that it is in, or "". A folder
// that is not known may be a home.
func (s *Site) inSomeHome(name string) string {
	if below(name, s.home) {
		return strings.TrimPrefix(name[len(s.home):], "/")
	}
	if !path.IsAbs(name) {
		_, rest, _ := strings.Cut(name, "/")
		return path.Clean(rest)
	}
	if within(name, s.dir) && s.dir != "/" {
		return ""
	}
	switch top, rest, _ := strings.Cut(name[1:], "/"); top {
	case "root":
		return rest
	case "home", "Users":
		_, rest, _ = strings.Cut(rest, "/")
		return rest
	}
	return ""
}

func isPublic(inHome string) bool {
	return strings.HasPrefix(inHome, ".ssh/") && strings.HasSuffix(inHome, ".pub") ||
		shell.Among(inHome, ".ssh/known_hosts .ssh/config .aws/config")
}
