package dist

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"path"
	"slices"
)

// archive has one folder, named as it is.
func (r Release) archive(platform Platform, c *contents) (file, error) {
	files := []file{
		{"drover", 0o755, c.binary},
		document("LICENSE", c.licence),
		document("README.md", c.readme),
		document("CHANGELOG.md", c.changes),
		document("THIRD-PARTY-NOTICES", c.notices),
		document("completions/drover.bash", c.bash.Bytes()),
		document("completions/_drover", c.zsh.Bytes()),
		document("completions/drover.fish", c.fish.Bytes()),
	}
	for _, page := range c.manual {
		files = append(files, document("man/man1/"+page.path, page.data))
	}
	for _, page := range c.docs {
		files = append(files, document("docs/"+page.path, page.data))
	}
	slices.SortFunc(files, byPath)

	name := fmt.Sprintf("drover_%s_%s_%s", r.number(), platform.OS, platform.Arch)
	var tarball bytes.Buffer
	entries := tar.NewWriter(&tarball)
	for _, f := range files {
		header := &tar.Header{Name: path.Join(name, f.path), Mode: int64(f.mode), Size: int64(len(f.data)), ModTime: r.Time}
		if err := entries.WriteHeader(header); err != nil {
			return file{}, err
		}
		if _, err := entries.Write(f.data); err != nil {
			return file{}, err
		}
	}
	err := entries.Close()
	return document(name+".tar.gz", gzipped(tarball.Bytes(), gzip.DefaultCompression)), err
}

// gzipped records no name and no time.
func gzipped(data []byte, level int) []byte {
	var packed bytes.Buffer
	// The levels are constants, and a buffer takes everything.
	w, _ := gzip.NewWriterLevel(&packed, level)
	_, _ = w.Write(data)
	_ = w.Close()
	return packed.Bytes()
}
