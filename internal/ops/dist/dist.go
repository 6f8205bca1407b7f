// Package dist makes a release: archives, Debian packages and their checksums.
// Nothing in it depends on the clock, the user or the folder, so one commit and
// one toolchain always give the same bytes. The drover binary does not import it.
package dist

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/drover-sh/drover/internal/ui/cli"
)

// ChecksumsName is the file that `sha256sum -c` checks a release by.
const ChecksumsName = "SHA256SUMS"

// A Compiler writes the binary for a platform to a path.
type Compiler func(platform Platform, path string) error

// A file is an entry of a package, by its slash-separated path there.
type file struct {
	path string
	mode os.FileMode
	data []byte
}

func document(path string, data []byte) file { return file{path, 0o644, data} }

func byPath(a, b file) int { return strings.Compare(a.path, b.path) }

// contents are what every package of one platform holds, each in places of its own.
type contents struct {
	binary, licence, readme, changes, notices []byte
	bash, zsh, fish                           bytes.Buffer
	// manual and docs have bare names as paths.
	manual, docs []file
}

// Make writes each platform's packages into a folder, and names them in log.
func (r Release) Make(dir string, platforms []Platform, compile Compiler, log io.Writer) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	var sums bytes.Buffer
	publish := func(f file) error {
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(f.data), f.path)
		fmt.Fprintln(log, filepath.Join(dir, f.path))
		return os.WriteFile(filepath.Join(dir, f.path), f.data, f.mode)
	}
	for _, platform := range platforms {
		if err := r.pack(platform, compile, publish); err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
	}
	return publish(document(ChecksumsName, bytes.Clone(sums.Bytes())))
}

func (r Release) pack(platform Platform, compile Compiler, publish func(file) error) error {
	scratch, err := os.MkdirTemp("", "drover-dist-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	binary := filepath.Join(scratch, "drover")
	if err := compile(platform, binary); err != nil {
		return err
	}
	c, err := r.gather(platform, binary)
	if err != nil {
		return err
	}
	archive, err := r.archive(platform, c)
	if err != nil {
		return err
	}
	if err := publish(archive); err != nil || platform.OS != "linux" || r.NFPM == "" {
		return err
	}
	deb, err := r.deb(platform, c, scratch)
	if err != nil {
		return err
	}
	return publish(deb)
}

func (r Release) gather(platform Platform, binary string) (*contents, error) {
	var c contents
	var failure error
	check := func(err error) {
		if failure == nil {
			failure = err
		}
	}
	read := func(path ...string) []byte {
		data, err := os.ReadFile(filepath.Join(path...))
		check(err)
		return data
	}
	c.binary, c.licence, c.readme = read(binary), read(r.Root, "LICENSE"), read(r.Root, "README.md")
	c.changes = read(r.Root, "CHANGELOG.md")
	docs, err := os.ReadDir(filepath.Join(r.Root, "docs"))
	check(err)
	for _, page := range docs {
		if filepath.Ext(page.Name()) == ".md" {
			c.docs = append(c.docs, document(page.Name(), read(r.Root, "docs", page.Name())))
		}
	}
	c.notices, err = r.notices(platform)
	check(err)

	root := cli.Commands()
	check(root.GenBashCompletionV2(&c.bash, true))
	check(root.GenZshCompletion(&c.zsh))
	check(root.GenFishCompletion(&c.fish, true))
	c.manual = r.manual(root)
	return &c, failure
}

// output runs a tool in a folder, with some variables beside this process's own.
func output(dir string, env []string, command ...string) (string, error) {
	cmd := exec.Command(command[0], command[1:]...)
	var stderr strings.Builder
	cmd.Dir, cmd.Env, cmd.Stderr = dir, append(os.Environ(), env...), &stderr
	stdout, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w\n%s", command[0], command[1], err, strings.TrimSpace(stderr.String()))
	}
	return strings.TrimSpace(string(stdout)), nil
}
