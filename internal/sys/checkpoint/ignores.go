package checkpoint

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/drover-sh/drover/internal/sys/git/gitfile"
	"github.com/drover-sh/drover/internal/sys/proc"
)

// IgnoresOf returns the patterns that git ignores in every repository of the person
// who has that environment.
func IgnoresOf(env []string) string {
	getenv := proc.Spec{Env: env}.Getenv
	read := func(path string) string {
		if !filepath.IsAbs(path) {
			return ""
		}
		return readSmall(os.OpenFile(path, readFlags, 0))
	}
	home := getenv("HOME")
	settings := filepath.Join(cmp.Or(getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git")
	path := filepath.Join(settings, "ignore")
	for _, setting := range gitfile.ParseConfig(read(filepath.Join(settings, "config")) + "\n" + read(filepath.Join(home, ".gitconfig"))) {
		if setting.Key == "core.excludesfile" {
			path = strings.Trim(setting.Value, `"`)
		}
	}
	if inHome, is := strings.CutPrefix(path, "~/"); is {
		path = filepath.Join(home, inHome)
	}
	return read(path)
}
