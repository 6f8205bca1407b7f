package config

import "maps"

// RepoFile has a repository's own settings, at its root.
const RepoFile = ".drover.toml"

// WithRepoFile returns the settings with those of a [RepoFile] laid over them, key
// by key. Errors are as those of [Parse].
func (c Config) WithRepoFile(name string, data []byte) (Config, error) {
	if len(data) > maxFileSize {
		return Config{}, tooLarge(name)
	}
	reviewers := map[string]Player{}
	maps.Copy(reviewers, c.Review.Reviewers)
	c.Review.Reviewers = reviewers

	root, err := parseDocument(data)
	if err != nil {
		return Config{}, locate(name, err)
	}
	for _, e := range root.children() {
		switch e.key() {
		case "worktree":
			err = group{&c.Worktree}.read(e)
		case "commit":
			err = group{&c.Commit}.read(e)
		case "review":
			if err = (group{&c.Review}).read(e); err == nil {
				err = c.checkPlayers(e)
			}
		default:
			err = e.errorf("a repository's settings hold only [review], [worktree] and [commit] tables; move %s under one of them or to config.toml", quote(e.key()))
		}
		if err != nil {
			return Config{}, locate(name, err)
		}
	}
	return c, nil
}
