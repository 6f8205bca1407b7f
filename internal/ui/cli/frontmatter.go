package cli

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/budget"
	"github.com/drover-sh/drover/internal/ui/cli/taskfile"
)

// blankRequestFlags returns a new set of the flags, with what they fill.
func blankRequestFlags() (*requestFlags, *pflag.FlagSet) {
	f := new(requestFlags)
	f.addTo(new(cobra.Command), "")
	return f, f.set
}

// frontMatterKeys follow from the flags, so that a new flag is a key too.
func frontMatterKeys() map[string]taskfile.Kind {
	keys := map[string]taskfile.Kind{taskfile.NameKey: taskfile.Text}
	_, flags := blankRequestFlags()
	flags.VisitAll(func(flag *pflag.Flag) {
		kind := taskfile.Text
		if flag.Value.Type() == "bool" {
			kind = taskfile.Switch
		} else if strings.Contains(flag.Usage, "(repeatable)") {
			kind = taskfile.List
		}
		keys[taskfile.KeyOf(flag.Name)] = kind
	})
	delete(keys, "file")
	return keys
}

// under returns the flags with a file's front matter laid under them. It leaves the file's name and after to [app.planBatch].
func (f *requestFlags) under(file taskfile.File) (*requestFlags, error) {
	own, flags := blankRequestFlags()
	*own = *f
	_, outranked := blankRequestFlags() // A value that does not count must still be right.
	for _, setting := range file.Settings {
		if setting.Key == taskfile.NameKey || setting.Key == taskfile.AfterKey {
			continue
		}
		name := strings.ReplaceAll(setting.Key, "_", "-")
		flag := flags.Lookup(name)
		if f.set.Changed(name) && name != "max-tool" {
			flag = outranked.Lookup(name)
		}
		if err := flag.Value.Set(locateBeside(file.Path, flag, setting.Value)); err != nil {
			return nil, file.Errorf(setting.Line, "%s cannot be %.60q: %w", setting.Key, setting.Value, err)
		}
	}
	// A flag for one tool leaves the file's limits for the others.
	own.budget.limits = budget.Merge(own.budget.limits, f.budget.limits)
	return own, nil
}

// requestOf returns the request that the flags make of a file.
func (f *requestFlags) requestOf(file taskfile.File) (drover.Request, error) {
	request, err := f.terms()
	request.Prompt = file.Prompt
	request.Worktree = request.Worktree || file.HasFrontMatter && !request.NoWorktree
	return request, err
}

// locateBeside reads a path in front matter from the folder of its file. No shell has seen it, so it expands "~/".
func locateBeside(file string, flag *pflag.Flag, value string) string {
	path := value
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(value, "~/") {
		path = filepath.Join(home, value[1:])
	} else if !filepath.IsAbs(value) {
		path = filepath.Join(filepath.Dir(file), value)
	}
	switch placeholder, _ := pflag.UnquoteUsage(flag); {
	case placeholder == "FILE", placeholder == "DIR", placeholder == "URL" && isFolder(path):
		return path
	}
	return value
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// checkedRequestOf returns the request that the flags make of a file with its front matter. If that fails the
// check, the error has the line of the last setting without which it would not fail in that way.
func (f *requestFlags) checkedRequestOf(file taskfile.File, check func(drover.Request) error) (drover.Request, error) {
	if _, err := f.under(file); err != nil {
		return drover.Request{}, err
	}
	try := func(file taskfile.File) (drover.Request, error) {
		own, _ := f.under(file) // Each setting has passed by itself.
		request, err := own.requestOf(file)
		if err != nil {
			return request, err
		}
		return request, check(request)
	}
	request, err := try(file)
	if err == nil {
		return request, nil
	}
	for i, setting := range slices.Backward(file.Settings) {
		without := file
		without.Settings = slices.Delete(slices.Clone(file.Settings), i, i+1)
		if _, other := try(without); other == nil || other.Error() != err.Error() {
			return request, file.Errorf(setting.Line, "%w", err)
		}
	}
	return request, file.Errorf(1, "%w", err)
}

// sharedRequest returns the request of a schedule's runs or of some issues' tasks, which share no name, id or order.
func (f *requestFlags) sharedRequest(file taskfile.File) (request drover.Request, err error) {
	for _, setting := range file.Settings {
		if slices.Contains([]string{taskfile.NameKey, taskfile.AfterKey, "id"}, setting.Key) {
			return request, usageError("%w", file.Errorf(setting.Line, "%s is for one task, and each run or issue becomes a new one; remove it", setting.Key))
		}
	}
	if file.HasFrontMatter {
		request, err = f.checkedRequestOf(file, checkRequest)
	} else {
		request, err = f.requestOf(file)
	}
	if err != nil {
		return request, usageError("%w", err)
	}
	return request, nil
}
