package git

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/drover-sh/drover/internal/sys/proc"
)

// A partial clone and Git LFS fetch content when it is first needed. A confined git has
// no credentials for that, so the source fetches it beforehand.

// fetchMissing makes sure that a partial clone has all files of some commits.
func (r *Repo) fetchMissing(ctx context.Context, commits ...string) error {
	source := r.Source()
	packs, _ := os.ReadDir(filepath.Join(source.commonDir, "objects", "pack"))
	if !slices.ContainsFunc(packs, func(pack fs.DirEntry) bool { return filepath.Ext(pack.Name()) == ".promisor" }) {
		return nil
	}
	for range 2 { // Trees may be missing too, and only they name the files.
		out, err := r.ask(ctx, slices.Concat([]string{"rev-list", "--objects", "--no-object-names", "--no-walk", "--missing=print"}, commits, []string{"--"})...)
		var missing strings.Builder
		for line := range strings.SplitSeq(out, "\n") {
			if id, ok := strings.CutPrefix(line, "?"); ok && isObjectID(id) {
				missing.WriteString(id + "\n")
			}
		}
		if err != nil || missing.Len() == 0 {
			return err
		}
		if err := source.fetchPromised(ctx, missing.String()); err != nil {
			return err
		}
	}
	return nil
}

// resolveWhole resolves two commits whose files are to be read.
func (r *Repo) resolveWhole(ctx context.Context, a, b string) (_, _ string, err error) {
	if a, b, err = r.resolveBoth(ctx, a, b); err != nil {
		return "", "", err
	}
	return a, b, r.fetchMissing(ctx, a, b)
}

// fetchPromised asks each remote that a partial clone relies on, until one has the objects.
func (r *Repo) fetchPromised(ctx context.Context, ids string) error {
	ctx, done := reach(ctx, "fetching what a partial clone lacks")
	defer done()
	promisors, err := r.settings(ctx, `^(remote\..*\.promisor|extensions\.partialclone)$`)
	for _, s := range promisors {
		_, remote, _ := splitName(s.name)
		if remote == "" {
			remote = s.value
		}
		fetch := r.login.command("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--filter=blob:none", "--stdin", "--", remote)
		fetch.config, fetch.stdin = append(fetch.config, "fetch.negotiationAlgorithm=noop"), ids
		if _, err = r.run(ctx, fetch); err == nil {
			return nil
		}
		err = unreachable(remote, err)
	}
	return err
}

const lfsObjects = "lfs/objects"

func (r *Repo) hasLFS() bool {
	_, err := proc.Spec{Command: []string{"git-lfs"}, Dir: "/", Env: r.env}.Resolve()
	return err == nil
}

// usesLFS reports whether Git LFS is installed, and a commit has files of it.
func (r *Repo) usesLFS(ctx context.Context, commit string) bool {
	if !r.hasLFS() {
		return false
	}
	_, err := r.run(ctx, command{
		args: []string{"grep", "--quiet", "--fixed-strings", "filter=lfs", commit, "--", ":(glob)**/.gitattributes"}, env: []string{"GIT_LITERAL_PATHSPECS=0"},
	})
	return err == nil
}

// fetchLFS has the source fetch the large files of one of its commits. A checkout
// finds them there, as it does objects. If this fails, writing the files says so.
func (r *Repo) fetchLFS(ctx context.Context, commit string) {
	source := r.Source()
	if skip := (proc.Spec{Env: r.env}).Getenv("GIT_LFS_SKIP_SMUDGE"); skip != "" && skip != "0" || !source.usesLFS(ctx, commit) {
		return
	}
	ctx, done := reach(ctx, "fetching the files of Git LFS")
	defer done()
	remotes, _ := source.Remotes(ctx)
	for _, remote := range remotes {
		if _, err := source.run(ctx, source.login.command("lfs", "fetch", "--", remote.Name, commit)); err == nil {
			return
		}
	}
}

// pushLFS sends the large files of the commits that a remote lacks. A hook would do this, and none runs.
func (r *Repo) pushLFS(ctx context.Context, remote, commit string) error {
	if !r.usesLFS(ctx, commit) {
		if needed, err := r.addsPointers(ctx, remote, commit); err != nil || !needed {
			return err
		} else if !r.hasLFS() {
			return errors.New("the commits have files of Git LFS, without which nobody could clone them, and git-lfs is not in PATH; install it")
		}
	}
	push := r.login.command("lfs", "push", "--", remote, commit)
	push.config = append(push.config, "lfs.allowIncompletePush=false")
	out, err := r.run(ctx, push)
	if exit, ok := errors.AsType[*exitError](err); ok {
		return fmt.Errorf("the files of Git LFS did not reach %q (%s); check your login, and that `git lfs fsck` finds them all",
			redact(remote), summarize(exit.stderr+out, slices.Concat(r.env, push.env)))
	}
	return err
}

// addsPointers reports whether the commits that a remote lacks have a pointer of Git LFS.
// The attributes that made it one may be in no commit, or only in an earlier one.
func (r *Repo) addsPointers(ctx context.Context, remote, commit string) (bool, error) {
	small, err := r.ask(ctx, "rev-list", "--objects", "--no-object-names", "--filter=blob:limit=1024", "--missing=allow-any",
		commit, "--not", "--remotes="+remote+"/*", "--")
	if err != nil {
		return false, err
	}
	for ids := range slices.Chunk(strings.Fields(small), maxDiff/1024) {
		blobs, err := r.ReadBlobs(ctx, ids)
		if err != nil {
			return false, err
		}
		for _, content := range blobs {
			if strings.HasPrefix(content, "version https://git-lfs.github.com/spec/v1\n") {
				return true, nil
			}
		}
	}
	return false, nil
}

// shareLFS copies the large files that only a checkout has. Each is named by its
// digest, and one that is not what its name says stays behind.
func shareLFS(source, own *os.Root) error {
	return fs.WalkDir(own.FS(), lfsObjects, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		if _, err := source.Lstat(name); err == nil {
			return nil
		}
		file, err := openRegular(own.OpenFile, name)
		if err != nil {
			return err
		}
		defer file.Close()
		err = replaceFile(source, name, 0o666, &checkedReader{file: file, sum: sha256.New(), want: entry.Name()})
		if errors.Is(err, errWrongDigest) {
			return nil
		}
		return err
	})
}

var errWrongDigest = errors.New("wrong digest")

// A checkedReader fails at the end of a file that does not have the digest it should.
type checkedReader struct {
	file io.Reader
	sum  hash.Hash
	want string
}

func (r *checkedReader) Read(p []byte) (int, error) {
	n, err := r.file.Read(p)
	r.sum.Write(p[:n])
	if errors.Is(err, io.EOF) && fmt.Sprintf("%x", r.sum.Sum(nil)) != r.want {
		err = errWrongDigest
	}
	return n, err
}
