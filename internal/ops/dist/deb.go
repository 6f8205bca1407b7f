package dist

import (
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// nfpmFormat is nfpm's config, up to the list of files.
const nfpmFormat = `name: drover
version: %q
version_schema: none
arch: %s
maintainer: %q
mtime: %s
recommends: [ca-certificates, git]
section: devel
priority: optional
description: |-
  supervisor for coding agents that run while nobody watches
  drover runs Claude Code, Codex, Gemini CLI, OpenCode or any ACP agent. It
  delivers each message once, continues turns that API errors or usage limits
  cut off, halts loops and overspending, takes a branch through review, and
  records one true outcome.
contents:
`

const changelogFormat = `drover (%s) unstable; urgency=medium

  * Built from commit %s.

 -- %s  %s
`

// deb has no maintainer scripts: a daemon is its user's, and outlives an upgrade.
func (r Release) deb(platform Platform, c *contents, scratch string) (file, error) {
	config := fmt.Appendf(nil, nfpmFormat, r.debVersion(), platform.Arch, r.maintainer(), r.Time.Format(time.RFC3339))
	for i, f := range r.debFiles(c) {
		config = fmt.Appendf(config, "- {src: '%d', dst: %q, file_info: {mode: %#o}}\n", i, "/"+f.path, f.mode)
		if err := os.WriteFile(filepath.Join(scratch, fmt.Sprint(i)), f.data, 0o600); err != nil {
			return file{}, err
		}
	}
	if err := os.WriteFile(filepath.Join(scratch, "nfpm.yaml"), config, 0o600); err != nil {
		return file{}, err
	}
	name := fmt.Sprintf("drover_%s_%s.deb", r.debVersion(), platform.Arch)
	if _, err := output(scratch, nil, r.NFPM, "package", "--packager", "deb", "--target", name); err != nil {
		return file{}, err
	}
	data, err := os.ReadFile(filepath.Join(scratch, name))
	return document(name, data), err
}

// debVersion sorts in dpkg as the version does in Go: a tilde comes before a release.
func (r Release) debVersion() string {
	return strings.ReplaceAll(strings.Replace(r.number(), "-", "~", 1), "-", ".")
}

func (r Release) maintainer() string { return "The drover authors " + r.Contact }

func (r Release) debFiles(c *contents) []file {
	const doc = "usr/share/doc/drover/"
	compressed := func(path string, data []byte) file { return document(path+".gz", gzipped(data, gzip.BestCompression)) }
	files := []file{
		{"usr/bin/drover", 0o755, c.binary},
		document("usr/share/bash-completion/completions/drover", c.bash.Bytes()),
		document("usr/share/zsh/vendor-completions/_drover", c.zsh.Bytes()),
		document("usr/share/fish/vendor_completions.d/drover.fish", c.fish.Bytes()),
		document("usr/share/lintian/overrides/drover", []byte("drover: statically-linked-binary [usr/bin/drover]\n")),
		document(doc+"copyright", fmt.Appendf(nil, "%s\nThe notices of the code that drover includes are in THIRD-PARTY-NOTICES.gz.\n", c.licence)),
		document(doc+"README.md", c.readme),
		document(doc+"CHANGELOG.md", c.changes),
		compressed(doc+"THIRD-PARTY-NOTICES", c.notices),
		compressed(doc+"changelog", fmt.Appendf(nil, changelogFormat, r.debVersion(), r.Commit, r.maintainer(), r.Time.Format(time.RFC1123Z))),
	}
	for _, page := range c.manual {
		files = append(files, compressed("usr/share/man/man1/"+page.path, page.data))
	}
	for _, page := range c.docs {
		files = append(files, document(doc+"docs/"+page.path, page.data))
	}
	return files
}
