package confine

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
)

// quietGit turns off what would fail for want of the person's keys.
func (d *draft) quietGit() {
	d.gitConfig = append(d.gitConfig, [][2]string{{"commit.gpgSign", "false"}, {"tag.gpgSign", "false"}, {"tag.forceSignAnnotated", "false"}}...)
}

// withoutTracking lets a branch be made from a remote's where the config is
// read-only. It holds for that repository alone, and not for those that a project's tests make.
func (d *draft) withoutTracking(gitDir string) {
	include := filepath.Join(d.cacheRoot(), "gitconfig")
	d.files = append(d.files, file{path: include, content: []byte("[branch]\n\tautoSetupMerge = false\n")})
	d.profile.Read = append(d.profile.Read, include)
	literal := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "\n", "?").Replace(gitDir)
	d.gitConfig = append(d.gitConfig, [][2]string{
		{"includeIf.gitdir:" + literal + ".path", include}, {"includeIf.gitdir:" + literal + "/.path", include},
	}...)
}

// applyGitConfig adds to the settings that the environment has already.
func (d *draft) applyGitConfig() {
	count, _ := strconv.Atoi(d.original.Getenv("GIT_CONFIG_COUNT"))
	for _, setting := range d.gitConfig {
		d.setenv(fmt.Sprint("GIT_CONFIG_KEY_", count), setting[0])
		d.setenv(fmt.Sprint("GIT_CONFIG_VALUE_", count), setting[1])
		count++
	}
	if len(d.gitConfig) > 0 {
		d.setenv("GIT_CONFIG_COUNT", strconv.Itoa(count))
	}
}
