package git

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	alternatesFile = "objects/info/alternates"
	// damagedDir is where a new .git keeps one that an agent broke or replaced.
	damagedDir = "drover-damaged"
)

// draftDir is where a .git is put together. No agent can write there.
func (c *Checkout) draftDir() string {
	return filepath.Join(filepath.Dir(c.Root), "."+filepath.Base(c.Root)+".git")
}

// lendDraft returns the repository that a draft is.
func (c *Checkout) lendDraft(draft string) *Repo {
	repo := c.in(location{c.Root, draft, draft})
	repo.readable = c.readable
	return repo
}

// alternates is quoted as git reads it, since a path may hold a newline.
func (c *Checkout) alternates() string {
	objects := filepath.Join(c.source.commonDir, "objects")
	if strings.Contains(objects, "\n") {
		return quote(objects)
	}
	return objects
}

// makeGitDir gives the checkout a new .git at the last synced commit, in the place
// of whatever is there. If finish is set, it may add to the draft.
func (c *Checkout) makeGitDir(ctx context.Context, finish func(draft string) error) error {
	theirs, err := c.source.listRefs(ctx)
	if err != nil {
		return err
	}
	settings, err := c.source.listSettings(ctx)
	if err != nil {
		return err
	}
	remotes, names := remotesOf(settings, c.source.Root)
	c.record.Mirrored, c.record.Remotes, c.record.Copied = theirs.without(heads+c.record.Branch), names, nil
	if err := c.pin(ctx, theirs, c.record.Synced); err != nil {
		return err
	}

	draft := c.draftDir()
	if err := errors.Join(removeAll(draft), os.MkdirAll(draft, 0o777), os.MkdirAll(c.Root, 0o777)); err != nil {
		return diskError("make the checkout", err)
	}
	if err := c.initGitDir(ctx, draft, theirs, remotes); err != nil {
		return err
	}
	if finish != nil {
		if err := finish(draft); err != nil {
			return err
		}
	}
	if err := c.swapGitDir(draft); err != nil {
		return diskError("make the checkout", err)
	}
	return c.copySettings(ctx, settings)
}

func (c *Checkout) initGitDir(ctx context.Context, draft string, theirs refList, remotes []setting) error {
	// Nothing of an old .git is read, and the format of refs is the one that is written below.
	_, err := c.lendDraft(draft).run(ctx, command{
		args: []string{"init", "--quiet", "--template=", "--object-format=" + string(formatOf(c.record.Synced))}, write: []string{draft},
		env: []string{"GIT_DEFAULT_REF_FORMAT=files"},
	})
	if err != nil {
		return err
	}

	// One packed file is far quicker than a file for each of thousands of tags.
	var packed strings.Builder
	for _, name := range slices.Sorted(maps.Keys(c.record.Mirrored)) {
		fmt.Fprintf(&packed, "%s %s\n", c.record.Mirrored[name], name)
	}
	// Git has noted where the work tree is, which only a .git in another place needs.
	probed := slices.DeleteFunc(strings.Split(readLine(filepath.Join(draft, "config")), "\n"), func(line string) bool {
		return strings.HasPrefix(line, "\tworktree = ")
	})
	config := strings.Join(probed, "\n") + "\n" + formatSettings(append([]setting{{"include.path", settingsFile}}, remotes...))
	files := map[string]string{
		"HEAD": c.record.Synced + "\n", "config": config, "packed-refs": packed.String(), alternatesFile: c.alternates() + "\n", settingsFile: "",
	}
	if own := heads + c.record.Branch; c.record.Branch != "" {
		files["HEAD"], files[own] = "ref: "+own+"\n", c.record.Synced+"\n"
	}
	for name, target := range theirs.symbolic {
		files[name] = "ref: " + target + "\n"
	}
	for name, content := range files {
		path := filepath.Join(draft, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(content), 0o666))
	}
	return diskError("make the checkout", err)
}

// swapGitDir keeps an old .git that may hold commits. That goes into a folder beside
// the draft first, where it outlasts an interruption.
func (c *Checkout) swapGitDir(draft string) error {
	old := c.oldDir()
	if isRealDir(c.gitDir) && !isVacant(filepath.Join(c.gitDir, "objects")) && !exists(old) {
		if err := os.Rename(c.gitDir, old); err != nil {
			return err
		}
	}
	if err := removeAll(c.gitDir); err != nil {
		return err
	}
	if err := os.Rename(draft, c.gitDir); err != nil {
		return err
	}
	return c.takeInOld()
}

func (c *Checkout) oldDir() string { return c.draftDir() + ".old" }

// takeInOld moves an old .git into the new one, so that a close sees it.
func (c *Checkout) takeInOld() error {
	if !exists(c.oldDir()) {
		return nil
	}
	return os.Rename(c.oldDir(), filepath.Join(c.gitDir, damagedDir))
}

// sound reports whether .git is still the repository that drover made.
func (c *Checkout) sound() bool {
	has := func(name string) bool { return exists(filepath.Join(c.gitDir, name)) }
	head := readLine(filepath.Join(c.gitDir, "HEAD"))
	return isRealDir(c.gitDir) && !has("commondir") && has("refs") && has("config") && (isObjectID(head) || strings.HasPrefix(head, "ref: refs/")) &&
		slices.Contains(strings.Split(readLine(filepath.Join(c.gitDir, alternatesFile)), "\n"), c.alternates())
}

// Mend makes git work in a checkout that was made. It converts a linked work tree,
// whose own branch it must be told, and replaces a .git that was destroyed. The
// files stay as they are.
func (c *Checkout) Mend(ctx context.Context, branch string) error {
	return c.update(ctx, func() error {
		if !c.record.Whole || !exists(c.Root) {
			return fmt.Errorf("the checkout %q is gone; send another message to have it made again", c.Root)
		}
		return c.mend(ctx, branch)
	})
}

func (c *Checkout) mend(ctx context.Context, branch string) (err error) {
	switch {
	case c.record.Linked != "":
		err = c.convert(ctx, branch)
	case c.sound():
		err = diskError("keep the earlier .git", c.takeInOld())
	default:
		err = c.makeGitDir(ctx, nil)
	}
	if err == nil && !exists(filepath.Join(c.gitDir, "index")) {
		err = c.change(ctx, writesGitDir, "read-tree", "HEAD")
	}
	if err != nil {
		return err
	}
	return c.TakeBack(ctx) // Otherwise half a merge would pass for the agent's work.
}
