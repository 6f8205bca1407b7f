package confine

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/drover-sh/drover/internal/sys/home"
)

// caches has the variable that moves each tool's cache, and its folder among the agents' own.
var caches = [...]struct{ variable, folder string }{
	{"XDG_CACHE_HOME", ""},
	{"GOCACHE", "go-build"},
	{"GOPATH", "go"},
	{"GOMODCACHE", "go/pkg/mod"},
	{"npm_config_cache", "npm"},
	{"YARN_GLOBAL_FOLDER", "yarn-berry"},
	{"pnpm_config_store_dir", "pnpm-store"},
	{"BUN_INSTALL_CACHE_DIR", "bun"},
	{"DENO_DIR", "deno"},
	{"PIP_CACHE_DIR", "pip"},
	{"UV_CACHE_DIR", "uv"},
	{"CARGO_HOME", "cargo"},
	{"GRADLE_USER_HOME", "gradle"},
	{"NUGET_PACKAGES", "nuget"},
	{"CCACHE_DIR", "ccache"},
}

// movedCaches need moving only where the person has named a folder. Otherwise they
// lie in the project, or follow XDG_CACHE_HOME.
var movedCaches = [...]string{
	"NPM_CONFIG_CACHE", "YARN_CACHE_FOLDER", "CARGO_TARGET_DIR", "SCCACHE_DIR", "GOBIN", "GOLANGCI_LINT_CACHE", "POETRY_CACHE_DIR", "PRE_COMMIT_HOME",
}

// installed are programs that live in the person's cache. Agents use them as they are.
var installed = [...]struct{ variable, folder string }{
	{"PLAYWRIGHT_BROWSERS_PATH", "ms-playwright"}, {"CYPRESS_CACHE_FOLDER", "Cypress"},
}

// personsCache is the folder whose caches the person's own builds trust.
func (d *draft) personsCache() string {
	if dir := d.original.Getenv("XDG_CACHE_HOME"); filepath.IsAbs(dir) {
		return dir
	}
	return d.inHome(".cache")
}

// cacheRoot is drover's folder there. Agents can write only some of its subfolders.
func (d *draft) cacheRoot() string {
	dir := d.personsCache()
	if dir == "" || !canMake(dir) {
		return filepath.Join(d.home.Dir, "cache")
	}
	return home.Resolve(filepath.Join(dir, "drover"))
}

// openCaches gives agents caches of their own, which all their tasks share.
func (d *draft) openCaches() {
	dir := filepath.Join(d.cacheRoot(), "agents")
	d.profile.Write, d.folders = append(d.profile.Write, dir), append(d.folders, dir)
	for _, cache := range caches {
		d.setenv(cache.variable, filepath.Join(dir, cache.folder))
	}
	for _, variable := range movedCaches {
		if filepath.IsAbs(d.original.Getenv(variable)) {
			d.setenv(variable, filepath.Join(dir, strings.ToLower(variable)))
		}
	}
	for _, program := range installed {
		if path := filepath.Join(d.personsCache(), program.folder); d.original.Getenv(program.variable) == "" && filepath.IsAbs(path) && exists(path) {
			d.setenv(program.variable, path)
		}
	}
	// pnpm before 11 takes only this name, of which npm complains.
	if exists(filepath.Join(d.dir, "pnpm-lock.yaml")) {
		d.setenv("npm_config_store_dir", filepath.Join(dir, "pnpm-store"))
	}
	d.setenv("MAVEN_OPTS", strings.TrimSpace(d.original.Getenv("MAVEN_OPTS")+" -Dmaven.repo.local="+filepath.Join(dir, "maven")))
	d.keepMirrors(dir)
}

// keepMirrors carries over the settings that say where packages come from.
func (d *draft) keepMirrors(caches string) {
	cargo := cmp.Or(d.original.Getenv("CARGO_HOME"), d.inHome(".cargo"))
	if settings, path := readSmall(cargo+"/config.toml"), filepath.Join(caches, "cargo/config.toml"); settings != "" || exists(path) {
		d.files = append(d.files, file{root: caches, path: path, content: []byte(settings)})
	}
	npmrc := cmp.Or(d.original.Getenv("npm_config_userconfig"), d.original.Getenv("NPM_CONFIG_USERCONFIG"), d.inHome(".npmrc"))
	if slices.Contains(d.profile.Hidden, home.Resolve(npmrc)) {
		settings := withoutLogins(readSmall(npmrc), d.passed)
		// Homes may share a cache, so the name follows the content.
		path := filepath.Join(d.cacheRoot(), fmt.Sprintf("npmrc-%.6x", sha256.Sum256([]byte(settings))))
		d.files, d.profile.Read = append(d.files, file{path: path, content: []byte(settings)}), append(d.profile.Read, path)
		d.setenv("NPM_CONFIG_USERCONFIG", path)
		d.setenv("npm_config_userconfig", path)
	}
}

// loginInURL matches up to the last @ before the path.
var loginInURL = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`://[^/]*@`) })

// withoutLogins drops the lines of an .npmrc that may hold a secret. It keeps those
// that only name a variable which is passed. A URL loses just its login, since
// without a registry's line npm would ask the public one for a private package.
func withoutLogins(npmrc string, passed []string) string {
	var kept strings.Builder
	for line := range strings.Lines(strings.TrimPrefix(npmrc, "\uFEFF")) {
		line = loginInURL().ReplaceAllString(line, "://")
		name, value, isSetting := strings.Cut(strings.TrimSpace(line), "=")
		name, value = strings.ToLower(strings.TrimSpace(name)), strings.Trim(value, ` "'`)
		secret := strings.HasPrefix(name, "//") || strings.HasPrefix(name, "_") || name == "key" || name == "otp" ||
			!strings.HasSuffix(name, ":registry") && (strings.Contains(name, "token") || strings.Contains(name, "password") || strings.Contains(name, "secret"))
		comment := strings.HasPrefix(name, "#") || strings.HasPrefix(name, ";")
		if isSetting && !comment && (!secret || slices.ContainsFunc(passed, func(variable string) bool { return value == "${"+variable+"}" })) {
			kept.WriteString(strings.TrimSpace(line) + "\n")
		}
	}
	return kept.String()
}

// canMake reports whether this user could make a folder at a path.
func canMake(dir string) bool {
	for ; dir != "/"; dir = filepath.Dir(dir) {
		if _, err := os.Stat(dir); err == nil {
			break
		}
	}
	return unix.Access(dir, unix.W_OK) == nil
}
