package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A Remote is a repository that this one knows by name.
type Remote struct {
	Name string
	// URL is as configured, before insteadOf. It may hold credentials.
	URL string
}

// Remotes lists upstream, then origin, then the others as they are configured.
func (r *Repo) Remotes(ctx context.Context) ([]Remote, error) {
	settings, err := r.Source().settings(ctx, `^remote\..*\.url$`)
	var remotes []Remote
	for _, s := range settings {
		name := strings.TrimSuffix(strings.TrimPrefix(s.name, "remote."), ".url")
		if !slices.ContainsFunc(remotes, func(known Remote) bool { return known.Name == name }) {
			remotes = append(remotes, Remote{Name: name, URL: s.value})
		}
	}
	rank := func(remote Remote) int { return slices.Index([]string{"origin", "upstream"}, remote.Name) }
	slices.SortStableFunc(remotes, func(a, b Remote) int { return rank(b) - rank(a) })
	return remotes, err
}

// A Route is a remote with where it leads. Its URLs may hold credentials.
type Route struct {
	Remote
	// Fetch and Push are after insteadOf, pushurl and pushInsteadOf.
	Fetch string
	Push  []string
	// Default is what `gh repo set-default` noted: "base" for the remote's own repository, or another's name.
	Default string
}

// Routes lists the remotes in the order of [Repo.Remotes].
func (r *Repo) Routes(ctx context.Context) ([]Route, error) {
	r = r.Source()
	remotes, remotesErr := r.Remotes(ctx)
	defaults, defaultsErr := r.settings(ctx, `^remote\..*\.gh-resolved$`)
	if err := cmp.Or(remotesErr, defaultsErr); err != nil {
		return nil, err
	}
	listed, err := r.ask(ctx, "remote", "--verbose")
	routes := make([]Route, len(remotes))
	for i, remote := range remotes {
		route := Route{Remote: remote}
		for line := range strings.SplitSeq(listed, "\n") {
			rest, ok := strings.CutPrefix(line, remote.Name+"\t")
			if url, push := strings.CutSuffix(rest, " (push)"); ok && push {
				route.Push = append(route.Push, url)
			} else if ok {
				route.Fetch, _, _ = strings.Cut(rest, " (fetch)") // A partial clone's filter follows.
			}
		}
		for _, s := range defaults {
			if s.name == "remote."+remote.Name+".gh-resolved" {
				route.Default = s.value
			}
		}
		routes[i] = route
	}
	return routes, err
}

// PushRemote returns the name of the remote to which `git push` would go from here.
func (r *Repo) PushRemote(ctx context.Context) (string, error) {
	r = r.Source()
	current, branchErr := r.Branch(ctx)
	remotes, remotesErr := r.Remotes(ctx)
	settings, settingsErr := r.settings(ctx, `^(remote\.pushdefault|branch\..*\.(push)?remote)$`)
	if err := cmp.Or(branchErr, remotesErr, settingsErr); err != nil {
		return "", err
	}
	for _, name := range []string{"branch." + current + ".pushremote", "remote.pushdefault", "branch." + current + ".remote"} {
		for _, s := range slices.Backward(settings) {
			if s.name == name && s.value != "." && s.value != "" {
				return s.value, nil
			}
		}
	}
	switch {
	case slices.ContainsFunc(remotes, func(remote Remote) bool { return remote.Name == "origin" }):
		return "origin", nil
	case len(remotes) == 1:
		return remotes[0].Name, nil
	case len(remotes) == 0:
		return "", fmt.Errorf("%q has no remote to push to; add one with `git remote add origin URL`", r.Root)
	}
	return "", fmt.Errorf("%q has several remotes, and none that it pushes to; choose one with `git config remote.pushDefault NAME`", r.Root)
}

type setting struct{ name, value string }

// settings returns the config whose names match a pattern.
func (r *Repo) settings(ctx context.Context, pattern string) (found []setting, err error) {
	out, err := r.run(ctx, command{args: []string{"config", "-z", "--get-regexp", pattern}})
	if answeredNo(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	for _, record := range records(out) {
		name, value, _ := strings.Cut(record, "\n")
		found = append(found, setting{name, value})
	}
	return found, nil
}

// Fetch brings the commit of a ref, such as main or refs/pull/7/head, or of a full
// id, from a remote's name or URL. It writes no ref and no FETCH_HEAD. If the
// remote lacks the ref, the error wraps [ErrUnknown].
func (r *Repo) Fetch(ctx context.Context, remote, ref string) (sha string, err error) {
	r = r.Source() // A checkout borrows what its source fetches.
	if err := checkRemote(remote); err != nil {
		return "", err
	}
	ctx, done := reach(ctx, "fetching from "+remote)
	defer done()
	if sha = ref; !isObjectID(ref) {
		if sha, err = r.lookUp(ctx, remote, ref); err != nil {
			return "", err
		}
	}
	fetch := r.login.command("fetch", "--quiet", "--no-write-fetch-head", "--refmap=", "--no-tags", "--no-prune",
		"--no-recurse-submodules", "--", remote, sha)
	fetch.config = append(fetch.config, "fetch.writeCommitGraph=false")
	_, err = r.run(ctx, fetch)
	if said(err, "not our ref", "unadvertised object") {
		return "", missing(remote, ref)
	} else if err != nil {
		return "", unreachable(remote, err)
	}
	return r.Resolve(ctx, sha)
}

// lookUp asks a remote for the id of a ref. A branch comes before a tag of the same name.
func (r *Repo) lookUp(ctx context.Context, remote, ref string) (string, error) {
	if !isOperand(ref) {
		return "", missing(remote, ref)
	}
	args, names := []string{"ls-remote"}, []string{ref}
	if strings.HasPrefix(ref, heads) {
		args = append(args, "--heads") // Spares the list of all pull requests.
	} else if !strings.HasPrefix(ref, "refs/") {
		names = append(names, heads+ref, "refs/tags/"+ref, "refs/"+ref)
	}
	list := r.login.command(append(args, "--", remote, ref)...)
	list.patience = answerLimit
	out, err := r.run(ctx, list)
	if err != nil {
		return "", unreachable(remote, err)
	}
	for _, name := range names {
		for line := range strings.SplitSeq(out, "\n") {
			if id, ok := strings.CutSuffix(line, "\t"+name); ok && isObjectID(id) {
				return id, nil
			}
		}
	}
	return "", missing(remote, ref)
}

// Push moves a remote's branch forward to commit, or creates it. A branch at or
// past commit is a success. The error wraps [ErrMoved] if the branch has gone
// another way, and [ErrRefused] if the remote does not allow the push.
func (r *Repo) Push(ctx context.Context, remote, commit, branch string) error {
	if err := checkRemote(remote); err != nil {
		return err
	}
	if err := r.checkName(ctx, branch); err != nil {
		return err
	}
	commit, err := r.Resolve(ctx, commit)
	if err != nil {
		return err
	}
	if err := r.Share(ctx, commit); err != nil {
		return err
	}
	r = r.Source()
	ctx, done := reach(ctx, "pushing to "+remote)
	defer done()
	if err := r.pushLFS(ctx, remote, commit); err != nil {
		return err
	}
	push := r.login.command("push", "--porcelain", "--no-follow-tags", "--recurse-submodules=no",
		"--", remote, commit+":"+heads+branch)
	report, err := r.run(ctx, push)
	_, verdict, _ := strings.Cut(report, ":"+heads+branch+"\t")
	verdict, _, _ = strings.Cut(verdict, "\n")

	switch {
	case err == nil:
		return nil
	case strings.HasPrefix(verdict, "[rejected]"), containsAny(verdict, "but expected", "incorrect old value"), said(err, "but expected"):
		tip, err := r.Fetch(ctx, remote, heads+branch)
		if err != nil {
			return err
		}
		if past, err := r.descends(ctx, tip, commit); err != nil || past {
			return err
		}
		return errorf(ErrMoved, "the branch %q of %q has moved to %.12s; merge %.12s into it yourself", branch, redact(remote), tip, commit)
	case strings.HasPrefix(verdict, "[remote rejected]"), said(err, denials...):
		exit, _ := errors.AsType[*exitError](err)
		words := summarize(exit.stderr+strings.TrimPrefix(verdict, "[remote rejected]"), slices.Concat(r.env, push.env))
		return errorf(ErrRefused, "%q refused the push to %q: %s; check your access and the branch's rules, then push %.12s",
			redact(remote), branch, words, commit)
	}
	return unreachable(remote, err)
}

// denials are how git and the forges say that the caller has no right to push.
var denials = []string{
	"returned error: 401", "returned error: 403", "Authentication failed", "could not read Username", "could not read Password",
	"Permission denied", "Permission to ", "not allowed to", "access denied", "Access denied", "read only", "read-only",
}

func checkRemote(remote string) error {
	if !isOperand(remote) {
		return fmt.Errorf("%q is not a remote; give its name or URL", redact(remote))
	}
	return nil
}

func missing(remote, ref string) error {
	return errorf(ErrUnknown, "%q has no %q; check the name", redact(remote), ref)
}

func unreachable(remote string, err error) error {
	if exit, ok := errors.AsType[*exitError](err); ok {
		return fmt.Errorf("git cannot work with %q (%s); check the address, the network and your login", redact(remote), exit.words)
	}
	return err
}
