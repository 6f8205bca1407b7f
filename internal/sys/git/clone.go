package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"github.com/drover-sh/drover/internal/sys/confine"
	"github.com/drover-sh/drover/internal/sys/git/gitfile"
)

const maxSource = 1000

// Origin is the remote of a clone.
const Origin = "origin"

// CheckSource refuses what must not be cloned or stored. It never quotes a URL, which may hold a secret.
func CheckSource(remote, ref string) error {
	const example = "write it like https://host/team/app.git or git@host:team/app.git"
	odd := func(s string) bool {
		return len(s) > maxSource || strings.HasPrefix(s, "-") || strings.ContainsFunc(s, unicode.IsControl)
	}
	host, _, remoteHost := strings.Cut(remote, ":")
	switch {
	case odd(ref) || strings.ContainsAny(ref, " ~^:?*[\\"):
		return fmt.Errorf("%.80q is not a ref; give a branch, a tag or a commit's whole id", ref)
	case odd(remote) || !filepath.IsAbs(remote) && (!remoteHost || strings.Contains(host, "/") || strings.HasPrefix(remote[len(host):], "::")):
		return errors.New("the repository is neither a URL nor an absolute path; " + example)
	case filepath.IsAbs(remote) || !strings.Contains(remote, "://"):
		return nil
	}
	parsed, err := url.Parse(remote)
	if err != nil {
		return errors.New("the repository's URL is not valid; " + example)
	}
	switch _, password := parsed.User.Password(); {
	case password, parsed.RawQuery != "", parsed.User != nil && parsed.Scheme != "ssh":
		return errors.New("the repository's URL holds a login, which everybody who can read the session would see; give the hosts a credential helper or an SSH key instead")
	case parsed.Scheme != "https" && parsed.Scheme != "http" && parsed.Scheme != "ssh" && parsed.Scheme != "git" && parsed.Scheme != "file":
		return errors.New("the repository's URL has a scheme that git does not know by itself; " + example)
	}
	return nil
}

// Clone makes or updates a clone that has no files of its own, and returns it with the
// commit of a ref. A commit that it has already is not asked for.
func Clone(ctx context.Context, dir, remote, ref string, env []string, sandbox confine.Sandbox) (_ *Repo, commit string, err error) {
	ctx, done := reach(ctx, "fetching from "+remote)
	defer done()
	ctx, cancel := context.WithTimeoutCause(ctx, 2*commandLimit, errTooSlow) // Others may be first.
	defer cancel()
	unlock, err := lock(ctx, dir) // Two fetches would fight over the same refs.
	if errors.Is(context.Cause(ctx), errTooSlow) && err != nil {
		return nil, "", errorf(errTooSlow, "other fetches from %q did not finish; check the network and the remote", redact(remote))
	} else if err != nil {
		return nil, "", err
	}
	defer unlock()
	// The folder's time says when the clone was last asked for.
	if err := cmp.Or(os.MkdirAll(dir, 0o700), os.Chtimes(dir, time.Time{}, time.Now())); err != nil {
		return nil, "", err
	}
	r, err := findGit(dir, env, sandbox)
	if err != nil {
		return nil, "", err
	}
	if err := r.initClone(ctx, remote, r.cloneFormat()); err != nil {
		return nil, "", err
	}
	if r, err = r.at(ctx, dir); err != nil {
		return nil, "", err
	}
	if isObjectID(ref) {
		if commit, err = r.Resolve(ctx, ref); err == nil {
			return r, commit, nil
		}
	}
	if err := r.matchFormat(ctx, remote, ref); err != nil {
		return nil, "", err
	}
	if commit, err = r.fetchAll(ctx, remote, ref); err == nil {
		err = r.change(ctx, writesGitDir, "update-ref", "--no-deref", "HEAD", commit) // [Open] wants one.
	}
	return r, commit, err
}

// initClone can be killed and run again, unlike `git clone`.
func (r *Repo) initClone(ctx context.Context, remote string, format gitfile.Format) error {
	maker := *r
	maker.readable = nil // What is lent to be read cannot be written.
	for _, args := range [][]string{
		{"init", "--quiet", "--object-format=" + string(format)},
		{"config", "remote.origin.url", remote},
		{"config", "remote.origin.fetch", "+refs/heads/*:refs/remotes/origin/*"},
	} {
		if _, err := maker.run(ctx, command{args: args, write: []string{r.Root}}); err != nil {
			return err
		}
	}
	return nil
}

// cloneFormat reads the config itself, which may be of a clone that is half made.
func (r *Repo) cloneFormat() gitfile.Format {
	return gitfile.FormatOf(readLine(filepath.Join(r.Root, ".git", "config")))
}

// matchFormat makes a clone that has fetched nothing yet again, if the remote uses another hash.
func (r *Repo) matchFormat(ctx context.Context, remote, ref string) (err error) {
	if _, err := r.Resolve(ctx, "HEAD"); !errors.Is(err, ErrUnknown) {
		return err
	}
	id := ref
	if !isObjectID(ref) {
		id, err = r.lookUp(ctx, remote, ref)
	}
	if err != nil || formatOf(id) == r.cloneFormat() {
		return err
	}
	if err := removeAll(r.gitDir); err != nil {
		return diskError("make the clone", err)
	}
	return r.initClone(ctx, remote, formatOf(id))
}

func (r *Repo) fetchAll(ctx context.Context, remote, ref string) (commit string, err error) {
	if commit, err = r.Fetch(ctx, remote, ref); err != nil {
		return "", err
	}
	// The other branches are only for the agent to look at, so the session can do without them.
	_, _ = r.run(ctx, r.login.command("fetch", "--quiet", "--prune", "--no-write-fetch-head", "--no-recurse-submodules", Origin))
	if ref == "HEAD" || !exists(filepath.Join(r.gitDir, "refs", "remotes", Origin, "HEAD")) { // Without its name, work that starts there only has no target.
		_, _ = r.run(ctx, r.login.command("remote", "set-head", Origin, "--auto"))
	}
	return commit, nil
}

// IsClone reports whether this is one of drover's own clones. Nobody on this machine has vouched for their settings.
func (r *Repo) IsClone() bool {
	h := r.sandbox.Home()
	return h.Dir != "" && filepath.Dir(r.Source().Root) == locate("", h.Clones())
}

// CopyBranch sets a clone's copy of one of its remote's branches, whatever that had.
func (r *Repo) CopyBranch(ctx context.Context, name, commit string) error {
	if err := r.checkName(ctx, name); err != nil {
		return err
	}
	return r.updateRef(ctx, name, heads+name, commit)
}
