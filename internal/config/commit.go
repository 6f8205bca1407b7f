package config

import (
	"path"
	"path/filepath"
)

// Commit says what drover commits besides the usual.
type Commit struct {
	// Allow has patterns of paths, from a repository's root, that are never left out.
	Allow []string
}

func (c *Commit) keys() table { return table{"allow": listOf(&c.Allow, pathPattern)} }

func pathPattern(into *string) value {
	return func(e entry) error {
		written, isText := e.value.(string)
		*into = path.Clean(written)
		if _, err := path.Match(*into, ""); err != nil || !filepath.IsLocal(written) || *into == "." {
			return e.mustBe(`a list of paths from the repository's root, such as ["testdata/key.pem", "assets/*.psd"]`, isText)
		}
		return nil
	}
}
