package git

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// settingsFile is in the .git of a [Checkout], and has the source's settings. The
// config includes it first, so that what an agent sets there wins.
const settingsFile = "drover.config"

// A scopedSetting is the repository's own, or else the user's or the system's.
type scopedSetting struct {
	setting
	own bool
}

// listSettings returns all that git reads from files here, with includes followed.
func (r *Repo) listSettings(ctx context.Context) (all []scopedSetting, err error) {
	out, err := r.run(ctx, command{args: []string{"config", "-z", "--list", "--show-scope"}})
	for rest := records(out); len(rest) >= 2; rest = rest[2:] {
		name, value, hasValue := strings.Cut(rest[1], "\n")
		if !hasValue {
			value = "true"
		}
		if scope := rest[0]; scope != "command" {
			all = append(all, scopedSetting{setting{name, value}, scope == "local" || scope == "worktree"})
		}
	}
	return all, err
}

// splitName takes a setting's name apart. Only the subsection may hold dots.
func splitName(name string) (section, subsection, key string) {
	section, key, _ = strings.Cut(name, ".")
	if i := strings.LastIndex(key, "."); i >= 0 {
		subsection, key = key[:i], key[i+1:]
	}
	return section, subsection, key
}

// carried returns a setting of the repository at root as a checkout should have it, if it should.
func carried(s setting, root string) (setting, bool) {
	section, subsection, key := splitName(s.name)
	switch section {
	case "extensions":
		return setting{"remote." + s.value + ".promisor", "true"}, key == "partialclone"
	case "include", "includeif", "credential", "index":
		return s, false
	case "core": // These describe the source's own folders.
		return s, !slices.Contains([]string{
			"repositoryformatversion", "bare", "worktree", "filemode", "ignorecase", "precomposeunicode", "symlinks",
			"logallrefupdates", "sharedrepository", "sparsecheckout", "sparsecheckoutcone", "splitindex", "fsmonitor",
		}, key)
	case "http":
		return s, key != "extraheader" // It is how CI systems log in.
	case "lfs":
		return s, key != "storage"
	case "remote":
		if (key == "url" || key == "pushurl") && subsection != "" && !filepath.IsAbs(s.value) && !strings.Contains(s.value, ":") {
			s.value = filepath.Join(root, s.value)
		}
		return s, key != "mirror"
	}
	return s, true
}

// remotesOf returns the settings of a repository's remotes, and their names. They
// go into the config itself, where `git remote` and other programs look for them.
func remotesOf(all []scopedSetting, root string) (remotes []setting, names []string) {
	for _, s := range all {
		section, name, _ := splitName(s.name)
		if kept, ok := carried(s.setting, root); ok && s.own && section == "remote" && name != "" {
			remotes, names = append(remotes, kept), append(names, name)
		}
	}
	return remotes, slices.Compact(names)
}

// lacking returns the source's settings that a checkout would be without: its own,
// and those of the user that an includeIf gives only to the source.
func lacking(source, checkout []scopedSetting, root string, remotes []string) (needed []setting) {
	users := func(all []scopedSetting) map[string][]string {
		values := map[string][]string{}
		for _, s := range all {
			if !s.own {
				values[s.name] = append(values[s.name], s.value)
			}
		}
		return values
	}
	there, here := users(source), users(checkout)
	for _, s := range source {
		section, name, _ := splitName(s.name)
		has := section == "remote" && slices.Contains(remotes, name) || !s.own && slices.Equal(there[s.name], here[s.name])
		if kept, ok := carried(s.setting, root); ok && !has {
			needed = append(needed, kept)
		}
	}
	return needed
}

func formatSettings(settings []setting) string {
	var out strings.Builder
	var last string
	for _, s := range settings {
		header, subsection, key := splitName(s.name)
		if subsection != "" {
			header += " " + quote(subsection)
		}
		if header != last {
			out.WriteString("[" + header + "]\n")
		}
		out.WriteString("\t" + key + " = " + formatValue(s.value) + "\n")
		last = header
	}
	return out.String()
}

func formatValue(s string) string {
	if s != strings.TrimSpace(s) || strings.ContainsAny(s, "\\\"\n\t#;") {
		return quote(s)
	}
	return s
}

func quote(s string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(s) + `"`
}

// copySettings gives the checkout the source's settings, hooks and excludes. It writes
// only what has changed in the source, so that what an agent or a set-up did stays.
func (c *Checkout) copySettings(ctx context.Context, source []scopedSetting) error {
	if c.record.Copied == nil {
		c.record.Copied = map[string]string{}
	}
	all := make([]setting, len(source))
	for i, s := range source {
		all[i] = s.setting
	}
	if sum := digest(formatSettings(all)); sum != c.record.Copied[settingsFile] {
		here, err := c.listSettings(ctx)
		if err != nil {
			return err
		}
		if err := c.writeGitFile(settingsFile, formatSettings(lacking(source, here, c.source.Root, c.record.Remotes))); err != nil {
			return diskError("copy the repository's settings", err)
		}
		c.record.Copied[settingsFile] = sum
	}
	if err := c.withGitDirs(c.copyFiles); err != nil {
		return diskError("copy the repository's hooks and excludes", err)
	}
	return c.save()
}

// withGitDirs opens the git folders of a checkout's source and of the checkout.
func (r *Repo) withGitDirs(use func(source, own *os.Root) error) error {
	source, err := r.source.openDir(r.source.commonDir)
	if err != nil {
		return err
	}
	defer source.Close()
	own, err := r.openDir(r.gitDir)
	if err != nil {
		return err
	}
	defer own.Close()
	return use(source, own)
}

func (c *Checkout) copyFiles(source, own *os.Root) (err error) {
	err = c.copyExcludes(source, own)
	names := []string{"info/attributes", "shallow", "hooks"}
	if !c.record.Sealed { // Without them, git-crypt can neither write its files nor commit them encrypted.
		names = append(names, "git-crypt/keys")
	}
	for ; len(names) > 0; names = names[1:] {
		switch info, statErr := source.Lstat(names[0]); {
		case statErr != nil, path.Ext(names[0]) == ".sample":
		case info.IsDir():
			entries, _ := fs.ReadDir(source.FS(), names[0]) // Git would pass over it too.
			for _, entry := range entries {
				names = append(names, path.Join(names[0], entry.Name()))
			}
		default:
			err = errors.Join(err, c.copyFile(source, own, names[0], info.Mode()))
		}
	}
	return err
}

// copyExcludes adds the set-up's files to the source's.
func (c *Checkout) copyExcludes(source, own *os.Root) error {
	const name = "info/exclude"
	theirs, _ := readStart(source, name, maxOutput) // It may have none.
	content := string(theirs)
	if len(c.record.Excludes) > 0 {
		content += "\n" + string(c.record.Excludes)
	}
	if c.record.Copied == nil {
		c.record.Copied = map[string]string{}
	}
	if digest(content) == c.record.Copied[name] {
		return nil
	}
	err := replaceFile(own, name, 0o666, strings.NewReader(content))
	if err == nil {
		c.record.Copied[name] = digest(content)
	}
	return err
}

// copyFile copies a link as a link, so that the daemon reads nothing that an agent may not.
func (c *Checkout) copyFile(source, own *os.Root, name string, mode fs.FileMode) error {
	content, err := source.Readlink(name)
	isLink := err == nil
	if !isLink {
		data, err := readStart(source, name, maxOutput)
		if err != nil {
			return err
		}
		content = string(data)
	}
	sum := digest(mode.String() + content)
	switch {
	case sum == c.record.Copied[name]:
		return nil
	case isLink:
		err = errors.Join(own.MkdirAll(path.Dir(name), 0o777), own.RemoveAll(name), own.Symlink(content, name))
	default:
		err = replaceFile(own, name, mode.Perm()|0o200, strings.NewReader(content))
	}
	if err == nil {
		c.record.Copied[name] = sum
	}
	return err
}
