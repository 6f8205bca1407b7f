package acp

import (
	"cmp"
	"path/filepath"
	"regexp"

	"github.com/drover-sh/drover/internal/sys/proc"
)

// geminiSeal returns the variables that make Gemini distrust its folder, whatever
// the user's trusted folders and --skip-trust say.
//
// It then skips the .env in home, but still takes a login from the folder's. So
// each variable of a login is set, if only to nothing, since a .env replaces none.
func geminiSeal(spec proc.Spec, home string) []string {
	dotenv := readRegular(filepath.Join(home, ".env"))
	if dotenv == nil {
		dotenv = readRegular(filepath.Join(filepath.Dir(home), ".env"))
	}
	env := []string{"GEMINI_RESTRICTED_MODE=true"}
	for _, name := range []string{"GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_LOCATION"} {
		env = append(env, name+"="+cmp.Or(spec.Getenv(name), dotenvWord(dotenv, name)))
	}
	return env
}

// dotenvWord returns the last value of a variable, which must be one word.
func dotenvWord(dotenv []byte, name string) (value string) {
	form := regexp.MustCompile(`(?m)^[ \t]*(?:export[ \t]+)?` + name + `[ \t]*=[ \t]*["']?([\w.:/-]*)`)
	for _, match := range form.FindAllSubmatch(dotenv, -1) {
		value = string(match[1])
	}
	return value
}
