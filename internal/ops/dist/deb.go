package dist

import (
	"compress/gzip"
	"crypto/md5"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const dpkgDeb = "dpkg-deb"

const controlFormat = `Package: drover
Version: %s
Architecture: %s
Maintainer: %s
Installed-Size: %d
Recommends: ca-certificates, git
Section: devel
Priority: optional
Description: supervisor for coding agents that run while nobody watches
 drover runs Claude Code, Codex, Gemini CLI, OpenCode or any ACP agent. It
 delivers each message once, continues turns that API errors or usage limits
 cut off, halts loops and overspending, takes a branch through review, and
 records one true outcome.
`

const changelogFormat = `drover (%s) unstable; urgency=medium

  * Built from commit %s.

 -- %s  %s
`

// deb has no maintainer scripts: a daemon is its user's, and outlives an upgrade.
func (r Release) deb(platform Platform, c *contents, scratch string) (file, error) {
	tree, name := filepath.Join(scratch, "tree"), fmt.Sprintf("drover_%s_%s.deb", r.debVersion(), platform.Arch)
	files := r.debFiles(c)
	if err := writeTree(tree, append(files, r.debControl(platform, files)...), r.Time); err != nil {
		return file{}, err
	}

	epoch := fmt.Sprint("SOURCE_DATE_EPOCH=", r.Time.Unix())
	if _, err := output(scratch, []string{epoch}, dpkgDeb, "--root-owner-group", "-Zgzip", "-z6", "--build", tree, name); err != nil {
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
	slices.SortFunc(files, byPath)
	return files
}

func (r Release) debControl(platform Platform, files []file) []file {
	var sums []byte
	kibibytes := 0
	for _, f := range files {
		sums = fmt.Appendf(sums, "%x  %s\n", md5.Sum(f.data), f.path)
		kibibytes += (len(f.data) + 1023) / 1024
	}
	return []file{
		document("DEBIAN/control", fmt.Appendf(nil, controlFormat, r.debVersion(), platform.Arch, r.maintainer(), kibibytes)),
		document("DEBIAN/md5sums", sums),
	}
}

// writeTree leaves nothing to the umask or the clock.
func writeTree(root string, files []file, moment time.Time) error {
	modes := map[string]fs.FileMode{}
	for _, f := range files {
		path := filepath.Join(root, f.path)
		modes[path] = f.mode
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, f.data, f.mode); err != nil {
			return err
		}
	}
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		mode := modes[path]
		if entry.IsDir() {
			mode = 0o755
		}
		if err := os.Chmod(path, mode); err != nil {
			return err
		}
		return os.Chtimes(path, moment, moment)
	})
}
