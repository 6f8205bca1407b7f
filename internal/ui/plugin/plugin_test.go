package plugin

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// configWith returns the plugin's folder in a configuration that has the user's files.
func configWith(t *testing.T, own map[string]string) (config string, folder Folder) {
	config = t.TempDir()
	t.Setenv("CLAUDE_CONFIG_DIR", config)
	for name, content := range own {
		if _, err := Folder(config).write(name, []byte(content)); err != nil {
			t.Fatal(err)
		}
	}
	folder, err := Find()
	if err != nil {
		t.Fatal(err)
	}
	return config, folder
}

func filesIn(t *testing.T, tree fs.FS) map[string]string {
	found := map[string]string{}
	err := fs.WalkDir(tree, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(tree, path)
		found[path] = string(data)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func TestInstallAndUninstallTouchOnlyThePlugin(t *testing.T) {
	own := map[string]string{"settings.json": "{ not even JSON", "skills/drover/SKILL.md": "mine"}
	config, folder := configWith(t, own)
	expect := func(what string, want bool, act func() (bool, error)) {
		t.Helper()
		if changed, err := act(); changed != want || err != nil {
			t.Fatalf("%s: changed is %t, want %t; error %v", what, changed, want, err)
		}
	}
	install := func(program string) func() (bool, error) {
		return func() (bool, error) { return folder.Install(program) }
	}

	expect("refresh before an install", false, folder.Refresh)
	expect("install", true, install("/old/drover"))
	expect("install again", false, install("/old/drover"))
	expect("install from elsewhere", true, install("/a \"b\"\n/drover"))
	if err := os.WriteFile(folder.path("hooks/register.ts"), []byte("an older build's"), 0o600); err != nil {
		t.Fatal(err)
	}
	expect("refresh", true, folder.Refresh)

	want := filesIn(t, os.DirFS("mod"))
	want[programFile] = strings.Replace(want[programFile], `= "drover"`, `= "/a \"b\"\n/drover"`, 1)
	if diff := cmp.Diff(want, filesIn(t, os.DirFS(string(folder)))); diff != "" {
		t.Errorf("installed (-want +got):\n%s", diff)
	}

	expect("uninstall", true, folder.Uninstall)
	expect("uninstall again", false, folder.Uninstall)
	if diff := cmp.Diff(own, filesIn(t, os.DirFS(config))); diff != "" {
		t.Errorf("left behind (-want +got):\n%s", diff)
	}
}

func TestSomeoneElsesFilesAreLeftAlone(t *testing.T) {
	for _, name := range []string{"skills/drover-plugin/notes/SKILL.md", "skills/drover-plugin", "skills"} {
		own := map[string]string{name: "mine"}
		config, folder := configWith(t, own)
		_, installErr := folder.Install("/bin/drover")
		_, uninstallErr := folder.Uninstall()
		for _, err := range []error{installErr, uninstallErr} {
			if err == nil || !strings.Contains(err.Error(), filepath.Join(config, "skills")) {
				t.Errorf("with %s, the error is %v", name, err)
			}
		}
		if diff := cmp.Diff(own, filesIn(t, os.DirFS(config))); diff != "" {
			t.Errorf("with %s (-want +got):\n%s", name, diff)
		}
	}
}
