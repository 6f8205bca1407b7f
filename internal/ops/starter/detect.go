// Package starter makes a repository's first settings file, from the files at its root.
package starter

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/drover-sh/drover/internal/sys/textfile"
)

// A Project is what a repository's files say about how to set it up and check it.
type Project struct {
	// Found has a few words for each file that was recognised.
	Found []string `json:"found"`
	// Setup and Verify are shell commands. Either may be empty.
	Setup  string `json:"setup"`
	Verify string `json:"verify"`
}

// A clue is what one file says. It is zero if the file is not there.
type clue struct{ found, setup, verify string }

// Detect reads the root of a repository. A Makefile's test stands for those of all the languages.
func Detect(root fs.FS) Project {
	project, makefile := Project{Found: []string{}}, fromMakefile(root)
	var setups, checks []string
	for _, c := range []clue{makefile, fromEnv(root), fromGo(root), fromNode(root), fromPython(root), fromCargo(root)} {
		if c.found != "" {
			project.Found = append(project.Found, c.found)
		}
		setups, checks = append(setups, c.setup), append(checks, c.verify)
	}
	project.Setup, project.Verify = chain(setups), cmp.Or(makefile.verify, chain(checks))
	return project
}

func chain(commands []string) string {
	return strings.Join(slices.DeleteFunc(commands, func(command string) bool { return command == "" }), " && ")
}

func isFile(root fs.FS, name string) bool {
	info, err := fs.Stat(root, name)
	return err == nil && info.Mode().IsRegular()
}

// read returns "" for a file that cannot be read as text.
func read(root fs.FS, name string) string {
	if !isFile(root, name) { // Opening a pipe could block for ever.
		return ""
	}
	data, _ := fs.ReadFile(root, name)
	text, _ := textfile.Decode(data)
	return text
}

func fromMakefile(root fs.FS) clue {
	// The folder is listed since some file systems would find each of these names in any case.
	entries, _ := fs.ReadDir(root, ".")
	for _, name := range []string{"GNUmakefile", "makefile", "Makefile"} {
		if !slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == name }) {
			continue
		}
		var targets []string
		for _, rule := range regexp.MustCompile(`(?m)^([^\s#:=][^#:=\n]*)::?([^:=\n][^=\n#;]*)?([#;].*)?$`).FindAllStringSubmatch(read(root, name), -1) {
			targets = append(targets, strings.Fields(rule[1])...)
		}
		for _, target := range []string{"test", "tests", "check"} {
			if slices.Contains(targets, target) {
				return clue{found: name + ", with the target " + target, verify: "make " + target}
			}
		}
		return clue{found: name + ", with no target test or check"}
	}
	return clue{}
}

// fromEnv's command passes for a teammate who has no .env, and leaves one that is committed.
func fromEnv(root fs.FS) clue {
	if !isFile(root, ".env") {
		return clue{}
	}
	return clue{
		found: ".env, which the set-up copies into each worktree, where the agent can read it",
		setup: `if [ -f "$DROVER_REPO/.env" ] && [ ! -e .env ]; then cp "$DROVER_REPO/.env" .env; fi`,
	}
}

func fromGo(root fs.FS) clue {
	if !isFile(root, "go.mod") {
		return clue{}
	}
	return clue{found: "go.mod", verify: "go test ./..."}
}

func fromCargo(root fs.FS) clue {
	if !isFile(root, "Cargo.toml") {
		return clue{}
	}
	return clue{found: "Cargo.toml", verify: "cargo test --workspace"}
}

func fromNode(root fs.FS) clue {
	var manifest struct {
		Scripts        map[string]any
		PackageManager string
	}
	if !isFile(root, "package.json") {
		return clue{}
	} else if json.Unmarshal([]byte(read(root, "package.json")), &manifest) != nil {
		return clue{found: "package.json, which is not valid"}
	}
	named, _, _ := strings.Cut(manifest.PackageManager, "@")
	manager, install := nodeManager(root, named)
	for _, name := range []string{"test", "check", "build"} {
		script, _ := manifest.Scripts[name].(string)
		if strings.TrimSpace(script) == "" || strings.Contains(script, "no test specified") {
			continue
		}
		verify := manager + " run " + name
		if strings.Contains(script, "react-scripts test") {
			verify = "CI=true " + verify // Otherwise it watches for changes, and never ends.
		}
		return clue{"package.json, with the script " + name + ", for " + manager, install, verify}
	}
	return clue{found: "package.json, with no script test, check or build", setup: install}
}

// nodeManager goes by the lock file. If there are several, the manager that package.json names decides.
func nodeManager(root fs.FS, named string) (manager, install string) {
	frozen := "--frozen-lockfile"
	if isFile(root, ".yarnrc.yml") {
		frozen = "--immutable"
	}
	for _, m := range []struct{ name, lock, install string }{
		{"pnpm", "pnpm-lock.yaml", "pnpm install --frozen-lockfile"},
		{"yarn", "yarn.lock", "yarn install " + frozen},
		{"bun", "bun.lock", "bun install --frozen-lockfile"},
		{"bun", "bun.lockb", "bun install --frozen-lockfile"},
		{"npm", "package-lock.json", "npm ci"},
		{"npm", "npm-shrinkwrap.json", "npm ci"},
	} {
		if isFile(root, m.lock) && (manager == "" || m.name == named) {
			manager, install = m.name, m.install
		}
	}
	switch {
	case manager != "":
		return manager, install
	case named == "pnpm", named == "yarn", named == "bun":
		return named, named + " install"
	}
	return "npm", "npm install --no-package-lock"
}

func fromPython(root fs.FS) clue {
	if !isFile(root, "pyproject.toml") {
		return clue{}
	}
	manifest := read(root, "pyproject.toml")
	c := clue{"pyproject.toml", "python3 -m venv .venv && .venv/bin/pip install pytest", ".venv/bin/python -m pytest"}
	switch {
	case isFile(root, "uv.lock"):
		c = clue{"pyproject.toml, for uv", "uv sync --locked --all-extras", "uv run --with pytest python -m pytest"}
	case isFile(root, "poetry.lock"), strings.Contains(manifest, "[tool.poetry"):
		c = clue{"pyproject.toml, for poetry", "poetry install", "poetry run python -m pytest"}
	case strings.Contains(manifest, "[tool.uv"):
		c = clue{"pyproject.toml, for uv", "uv sync --all-extras", "uv run --with pytest python -m pytest"}
	case strings.Contains(manifest, "[project]"), strings.Contains(manifest, "[build-system]"):
		c.setup += " -e ."
	}
	if !strings.Contains(manifest, "pytest") && !isFile(root, "pytest.ini") && !isFile(root, "conftest.py") && !isFile(root, "tests/conftest.py") {
		c.found, c.verify = c.found+", with no sign of pytest", ""
		if strings.HasPrefix(c.setup, "python3") {
			c.setup = ""
		}
	}
	return c
}
