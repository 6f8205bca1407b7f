package checkpoint

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/drover-sh/drover/internal/policy/holdback"
)

// These tables say what tools make again, and so is nobody's work. None of them
// applies to what git tracks.
var (
	// outputFolders are patterns of those that hold nothing else if git ignores them.
	outputFolders = strings.Fields(`build _build .build dist out target obj vendor deps venv coverage htmlcov Pods DerivedData
		cache Debug Release cmake-build-* *.egg-info _site .terraform .docusaurus .astro .angular .output .vite storybook-static
		playwright-report test-results dist-newstyle zig-out elm-stuff`)
	// outputEndings are those of files that git ignores.
	outputEndings = strings.Fields(`.o .a .so .dylib .dll .exe .class .jar .pyc .pyo .wasm .test .out .prof .log .tmp .pid .lock
		.swp .map .tsbuildinfo .eslintcache .coverage .DS_Store .d .obj .pdb .gcda .gcno .beam .hi .elc .aux -wal -shm -journal ~`)
)

func isCacheFolder(name string, ignored bool) bool {
	return holdback.IsCacheFolder(name) || ignored && slices.ContainsFunc(outputFolders, func(pattern string) bool {
		matches, _ := filepath.Match(pattern, name)
		return matches
	})
}

// derived reports whether a file is a tool's output. An ignored program with no
// ending is taken for one that was built.
func derived(path string, e entry) bool {
	ends := func(ending string) bool { return strings.HasSuffix(path, ending) }
	return e.ignored && e.isFile() && (slices.ContainsFunc(outputEndings, ends) || filepath.Ext(path) == "" && e.kind == file && e.perm&0o100 != 0)
}

// holdsSecrets is true of the files that people fill in by hand, and that no tool can make again.
func holdsSecrets(path string, e entry) bool {
	return e.ignored && strings.HasPrefix(filepath.Base(path), ".env")
}
