package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/drover-sh/drover"
)

// givenRef is in each submodule of a [Checkout], at the commit that drover checked out.
const givenRef = "refs/drover/given"

// A submodule is a folder of a work tree, and the commit that the index has for it.
type submodule struct{ path, commit string }

func (r *Repo) submodules(ctx context.Context) (all []submodule, err error) {
	if !exists(filepath.Join(r.Root, ".gitmodules")) {
		return nil, nil
	}
	out, err := r.run(ctx, command{args: []string{"ls-files", "-z", "--stage"}})
	for _, record := range records(out) {
		facts, name, _ := strings.Cut(record, "\t")
		if f := strings.Fields(facts); f[0] == submoduleMode && f[2] == "0" && isRealDir(filepath.Join(r.Root, name)) {
			all = append(all, submodule{name, f[1]})
		}
	}
	return all, err
}

// inner returns the repository that is, or is to be, in a folder of this one.
func (r *Repo) inner(name string) *Repo {
	dir := filepath.Join(r.Root, name)
	gitDir := linkTarget(filepath.Join(dir, ".git"))
	sub := r.in(location{dir, gitDir, gitDir})
	sub.readable = r.readable
	return sub
}

// hasOwnCommits reports whether revisions lead to a commit that no remote is known to have.
func (r *Repo) hasOwnCommits(ctx context.Context, recorded string, revisions ...string) (bool, error) {
	args := append([]string{"rev-list", "--max-count=1", "--ignore-missing"}, revisions...)
	if given, _ := r.Resolve(ctx, givenRef); given != "" {
		recorded = given // The agent may have committed a pointer to its own commit.
	}
	out, err := r.ask(ctx, append(args, "--not", "--remotes", "--tags", "--glob="+path.Dir(givenRef), recorded, "--")...)
	return out != "", err
}

// sortSubmodules names each change inside a submodule. The only one that can be
// committed is a move to a commit that the submodule's remote has.
func (r *Repo) sortSubmodules(ctx context.Context, top *os.Root, prefix string, withIgnored bool, u *Uncommitted) error {
	all, err := r.submodules(ctx)
	for _, s := range all {
		name, sub := path.Join(prefix, s.path), r.inner(s.path)
		if !exists(filepath.Join(sub.gitDir, "HEAD")) {
			for _, file := range filesUnder(top, name) {
				u.leave(file, drover.LeftOutSubmodule, "")
			}
			continue
		}
		if err := cmp.Or(sub.sortHead(ctx, s, name, prefix == "", u), sub.sortInside(ctx, top, name, withIgnored, u)); err != nil {
			return err
		}
	}
	return err
}

func (r *Repo) sortHead(ctx context.Context, s submodule, name string, outermost bool, u *Uncommitted) error {
	head, err := r.Resolve(ctx, "HEAD")
	if errors.Is(err, ErrUnknown) {
		return nil
	}
	given, _ := r.Resolve(ctx, givenRef)
	if err != nil || head == cmp.Or(given, s.commit) {
		return err
	}
	own, err := r.hasOwnCommits(ctx, s.commit, head)
	switch {
	case own, head != s.commit && !outermost:
		u.LeftOut = append(u.LeftOut, drover.LeftOut{Path: name + "/", Reason: drover.LeftOutSubmodule})
		u.pass(entry{path: s.path, staged: outermost})
	case head != s.commit:
		u.take(entry{path: s.path, unstaged: true})
	}
	return err
}

func (r *Repo) sortInside(ctx context.Context, top *os.Root, name string, withIgnored bool, u *Uncommitted) error {
	tree, err := top.OpenRoot(name)
	if err != nil {
		return diskError("read the submodule", err)
	}
	defer tree.Close()
	entries, err := r.entries(ctx, tree, withIgnored)
	for _, e := range entries {
		switch {
		case e.submodule, e.onlyLooksChanged(tree):
		case e.state == ignored:
			u.leave(name+"/"+e.path, drover.LeftOutIgnored, "")
		default:
			u.leave(name+"/"+e.path, drover.LeftOutSubmodule, "")
		}
	}
	return cmp.Or(err, r.sortSubmodules(ctx, top, name, withIgnored, u))
}

// unsharedSubmodule fails if a submodule has a commit or a stash that exists nowhere else.
func (r *Repo) unsharedSubmodule(ctx context.Context) error {
	all, err := r.submodules(ctx)
	for _, s := range all {
		sub := r.inner(s.path)
		if !exists(filepath.Join(sub.gitDir, "HEAD")) {
			continue
		}
		own, err := sub.hasOwnCommits(ctx, s.commit, "--all")
		if own {
			return fmt.Errorf("its submodule %s has commits that exist nowhere else", s.path)
		} else if err = cmp.Or(err, sub.unsharedSubmodule(ctx)); err != nil {
			return err
		}
	}
	return err
}

// FillSubmodules checks out the submodules of a new checkout. Later, it moves those that
// nobody has moved to the commit that the branch has. It returns a sentence for each that fails.
func (c *Checkout) FillSubmodules(ctx context.Context) (notes []string) {
	return c.fillSubmodules(ctx, c.source, "", !c.record.Prepared)
}

func (r *Repo) fillSubmodules(ctx context.Context, source *Repo, prefix string, isNew bool) (notes []string) {
	all, err := r.submodules(ctx)
	if err != nil {
		return []string{fmt.Sprintf("The submodules are not checked out: %v.", err)}
	}
	for _, s := range all {
		sub, name := r.inner(s.path), path.Join(prefix, s.path)
		if !isNew {
			head, _ := sub.Resolve(ctx, "HEAD")
			if given, _ := sub.Resolve(ctx, givenRef); given == "" || given != head || head == s.commit {
				continue
			}
		}
		from, err := r.fillSubmodule(ctx, source, s, isNew)
		if err != nil {
			notes = append(notes, fmt.Sprintf("The submodule %s is not checked out at %.12s: %v.", name, s.commit, err))
		} else if from != nil {
			notes = append(notes, sub.fillSubmodules(ctx, from, name, isNew)...)
		}
	}
	return notes
}

// fillSubmodule copies one commit, so that the submodule depends on no other folder.
// It returns the repository that had it, or nil if the submodule is to stay empty.
func (r *Repo) fillSubmodule(ctx context.Context, source *Repo, s submodule, isNew bool) (*Repo, error) {
	module, err := source.describeModule(ctx, s.path)
	if err != nil {
		return nil, err
	}
	from, err := source.holderOf(ctx, module, s)
	if from == nil {
		return nil, err
	}
	sub := r.inner(s.path)
	sub.readable = append([]string{from.Root, from.gitDir}, sub.readable...)
	checkout := []string{"checkout", "--quiet", "--detach", s.commit}
	if isNew { // An attempt that was cut off may have left files.
		checkout = append(checkout, "--force")
	}
	for _, args := range [][]string{
		{"init", "--quiet", "--template=", "--object-format=" + string(formatOf(s.commit))},
		{"config", "remote.origin.url", module.url},
		{"config", "remote.origin.fetch", "+refs/heads/*:refs/remotes/origin/*"},
		{"fetch", "--quiet", "--depth=1", "--no-tags", "--no-recurse-submodules", "--", from.gitDir, s.commit + ":" + givenRef + "-" + s.commit},
		checkout,
		{"update-ref", givenRef, s.commit},
	} {
		_, err := sub.run(ctx, command{args: args, write: []string{sub.Root, sub.gitDir}, config: []string{"protocol.file.allow=always", "protocol.version=2"}})
		if err != nil {
			return nil, err
		}
	}
	return from, r.change(ctx, writesGitDir, "config", "submodule."+module.name+".url", module.url)
}

// A module is what the person's repository says of a submodule. An agent's .gitmodules
// does not count, since drover fetches from the URL with the person's credentials.
type module struct {
	name, url string
	unwanted  bool
}

func (r *Repo) describeModule(ctx context.Context, folder string) (m module, err error) {
	out, _ := r.run(ctx, command{args: []string{"config", "-z", "--blob=HEAD:.gitmodules", "--list"}}) // It may have none.
	own, err := r.settings(ctx, `^(submodule\..*|remote\.origin\.url)$`)
	values := map[string]string{}
	for _, record := range records(out) {
		key, value, _ := strings.Cut(record, "\n")
		if _, name, last := splitName(key); last == "path" && path.Clean(value) == folder {
			m.name = name
		}
		values[key] = value
	}
	for _, s := range own {
		values[s.name] = s.value
	}
	if err == nil && !filepath.IsLocal(m.name) {
		err = errors.New("your own checkout does not have it")
	}
	m.url, m.unwanted = values["submodule."+m.name+".url"], values["submodule."+m.name+".update"] == "none"
	if strings.HasPrefix(m.url, "./") || strings.HasPrefix(m.url, "../") {
		m.url = resolveURL(cmp.Or(values["remote.origin.url"], r.Root), m.url)
	}
	return m, err
}

// resolveURL reads a submodule's URL as relative to that of its repository.
func resolveURL(base, relative string) string {
	base = strings.TrimSuffix(base, "/") + "/"
	for {
		rest, up := strings.CutPrefix(strings.TrimPrefix(relative, "./"), "../")
		if relative = rest; !up || base == "" {
			return base + relative
		}
		base = base[:strings.LastIndexAny(base[:len(base)-1], "/:")+1]
	}
}

// holderOf returns the person's own copy of a submodule if that has its commit, and
// otherwise a clone of drover's.
func (r *Repo) holderOf(ctx context.Context, m module, s submodule) (*Repo, error) {
	kept := filepath.Join(r.gitDir, "modules", m.name)
	for _, own := range []*Repo{r.inner(s.path), r.in(location{kept, kept, kept})} {
		if exists(filepath.Join(own.gitDir, "HEAD")) {
			if _, err := own.ask(ctx, "rev-list", "--quiet", "--objects", "--no-walk", "--missing=error", s.commit, "--"); err == nil {
				return own, nil
			}
		}
	}
	if m.unwanted {
		return nil, nil
	}
	if err := CheckSource(m.url, s.commit); err != nil {
		return nil, err
	}
	clone, _, err := Clone(ctx, filepath.Join(r.sandbox.Home().Clones(), digest(m.url)), m.url, s.commit, r.env, r.sandbox)
	if err != nil {
		return nil, err
	}
	return clone, nil
}
