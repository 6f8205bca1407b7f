package holdback

import (
	"path"
	"slices"
	"strings"
)

var (
	cacheFolders = strings.Fields(`node_modules bower_components .pnpm-store .next .nuxt .svelte-kit .turbo .parcel-cache
		__pycache__ .venv .tox .nox .mypy_cache .pytest_cache .ruff_cache .gradle .dart_tool .zig-cache .stack-work .cache`)
	// dependencyFolders hold nothing else if git ignores them.
	dependencyFolders = strings.Fields(`vendor deps Pods .terraform .bundle .yarn`)
	cacheEndings      = strings.Fields(`.pyc .pyo .eslintcache .tsbuildinfo .DS_Store`)
)

// CacheMarks are files by which a folder of any name says that it is a cache.
var CacheMarks = [...]string{"CACHEDIR.TAG", "pyvenv.cfg"}

// IsCacheFolder reports whether a folder of this name holds only what tools make again.
func IsCacheFolder(name string) bool { return slices.Contains(cacheFolders, name) }

// IsCache reports whether a path that git ignores is nobody's work, and need not be named or kept.
func IsCache(name string) bool {
	base := path.Base(name)
	return IsCacheFolder(base) || slices.Contains(dependencyFolders, base) || slices.Contains(cacheEndings, path.Ext(base))
}

// CacheAround returns the outermost cache folder that a path is in, with its slash, or else the path.
func CacheAround(name string) string {
	parts := strings.SplitAfter(name, "/")
	if i := slices.IndexFunc(parts, func(part string) bool { return IsCacheFolder(strings.TrimSuffix(part, "/")) }); i >= 0 {
		return strings.Join(parts[:i+1], "")
	}
	return name
}
