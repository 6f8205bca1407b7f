package dist

import (
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/cobra"

	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/testtool"
)

// Building nfpm takes minutes, so the Debian package is checked by `make dist`, which needs it anyway.
var nfpm = flag.String("nfpm", "", "also make and check the Debian package, with this program")

func someRelease() Release {
	return Release{
		Root: "../../..", NFPM: *nfpm, Version: "v1.2.3-rc.1", Commit: strings.Repeat("a", 40),
		Time: time.Date(2040, 1, 2, 3, 4, 5, 0, time.UTC), Contact: "<made-up@example.com>",
	}
}

func TestPackagesAreReproducibleAndInTheirPlaces(t *testing.T) {
	platforms := assert.Must(ParsePlatforms([]string{"linux/arm64", "darwin/arm64", "linux/arm64"}))
	compile := func(platform Platform, path string) error {
		return os.WriteFile(path, []byte(platform.String()), 0o600)
	}
	makeUnder := func(umask int) (dir, sums string) {
		dir = t.TempDir()
		defer syscall.Umask(syscall.Umask(umask))
		if err := someRelease().Make(dir, platforms, compile, io.Discard); err != nil {
			t.Fatal(err)
		}
		return dir, string(assert.Must(os.ReadFile(filepath.Join(dir, ChecksumsName))))
	}
	_, first := makeUnder(0o002)
	dir, second := makeUnder(0o077)
	if first != second || strings.Count(first, ".tar.gz\n") != 2 {
		t.Errorf("one release gave\n%sand then\n%s", first, second)
	}

	const deb, archive = "drover_1.2.3~rc.1_arm64.deb", "drover_1.2.3-rc.1_darwin_arm64"
	notices := assert.Must(output(dir, nil, "tar", "-xzOf", archive+".tar.gz", archive+"/THIRD-PARTY-NOTICES"))
	assert.Contains(t, notices, "The Go runtime and standard library: LICENSE", "github.com/spf13/cobra v", ": json/LICENSE\n", ": LICENSE-SQLITE\n")
	if strings.Contains(notices, "pgregory.net/rapid") {
		t.Error("the notices have a module that only tests use")
	}

	if *nfpm == "" {
		return
	}
	if !strings.Contains(first, deb) || strings.Count(first, "\n") != 3 {
		t.Errorf("the checksums are\n%s", first)
	}
	testtool.Need(t, "dpkg-deb")
	assert.Contains(t, assert.Must(output(dir, nil, "dpkg-deb", "--field", deb)), "Version: 1.2.3~rc.1\n", "Architecture: arm64\n")
	listing := strings.Join(strings.Fields(assert.Must(output(dir, []string{"TZ=UTC"}, "dpkg-deb", "--contents", deb))), " ")
	assert.Contains(t, listing, "-rwxr-xr-x root/root 11 2040-01-02 03:04 ./usr/bin/drover", "drwxr-xr-x root/root 0 2040-01-02 03:04 ./usr/share/ ",
		"/bash-completion/completions/drover", "/zsh/vendor-completions/_drover", "/fish/vendor_completions.d/drover.fish",
		"./usr/share/man/man1/drover-daemon-restart.1.gz", "./usr/share/doc/drover/copyright")
}

func TestRefusals(t *testing.T) {
	_, platform := ParsePlatforms([]string{"linux/amd64", "windows/amd64"})
	_, checkout := Describe(filepath.Join(t.TempDir(), "absent"))
	_, licence := component{name: "example.com/bare v1.0.0", root: t.TempDir()}.terms()
	assert.Contains(t, fmt.Sprint(platform), `"windows/amd64"`, "darwin/arm64")
	assert.Contains(t, fmt.Sprint(checkout), "git checkout")
	assert.Contains(t, fmt.Sprint(licence), "example.com/bare v1.0.0 has no licence")
}

func TestVersionsFollowGitAndSortInDpkg(t *testing.T) {
	root := t.TempDir()
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_COMMITTER_DATE", "2027-01-02T05:04:05+02:00")
	const commit = "git -c user.name=Test -c user.email=made-up@example.com commit -q --allow-empty -m change"
	var rising []string
	for _, step := range []struct{ script, want string }{
		{"git init -q && " + commit + " && git tag nightly && git tag v7", "v0.0.0-20270102030405-COMMIT"},
		{"git tag v0.9.0-rc.1", "v0.9.0-rc.1"},
		{commit, "v0.9.0-rc.1.0.20270102030405-COMMIT"},
		{"git tag v0.9.0 && git tag v0.10.0", "v0.10.0"},
		{"touch new.go", "v0.10.0+dirty"},
		{"git add . && " + commit, "v0.10.1-0.20270102030405-COMMIT"},
	} {
		assert.Must(output(root, nil, "sh", "-c", step.script))
		release := assert.Must(Describe(root))
		if want := strings.Replace(step.want, "COMMIT", release.Commit[:12], 1); release.Version != want {
			t.Errorf("after %s: got %s, want %s", step.script, release.Version, want)
		}
		rising = append(rising, release.debVersion())
	}
	testtool.Need(t, "dpkg")
	for i := range len(rising) - 1 {
		if _, err := output(root, nil, "dpkg", "--compare-versions", rising[i], "lt", rising[i+1]); err != nil {
			t.Errorf("%s is not before %s: %v", rising[i], rising[i+1], err)
		}
	}
}

func TestManualKeepsHelpAsItIs(t *testing.T) {
	const awkward = `.SH 'quoted' "twice" \fB *.md <id> ` + "`x` ~/a^b ·"
	run := func(*cobra.Command, []string) {}
	root, parent := &cobra.Command{Use: "drover", Short: "Root"}, &cobra.Command{Use: "new", Short: "Parent"}
	leaf := &cobra.Command{Use: "thing NAME", Short: "Leaf", Long: awkward + "\n\nCodes:\n  0    fine\n  124  late", Example: "  " + awkward, Run: run}
	leaf.Flags().StringP("file", "f", "a.md", "read `FILE`")
	leaf.Flags().Bool("secret", false, "hidden")
	leaf.Flag("secret").Hidden = true
	parent.AddCommand(leaf)
	root.AddCommand(parent, &cobra.Command{Use: "inner", Hidden: true, Run: run})

	pages := someRelease().manual(root)
	var names []string
	for _, page := range pages {
		names = append(names, page.path)
	}
	if diff := cmp.Diff([]string{"drover.1", "drover-new.1", "drover-new-thing.1"}, names); diff != "" {
		t.Fatal(diff)
	}
	testtool.Need(t, "groff")
	groff := exec.Command("groff", "-man", "-ww", "-Tutf8", "-P-cbou")
	groff.Stdin = strings.NewReader(string(pages[2].data))
	shown := string(assert.Must(groff.CombinedOutput()))
	assert.Contains(t, shown, "drover new thing NAME [flags]", "  0    fine\n", "-f, --file FILE", "read FILE (default a.md)", "drover-new(1)")
	if strings.Count(shown, awkward) != 2 || strings.Contains(shown, "secret") || strings.Contains(shown, "warning") {
		t.Errorf("the page reads:\n%s", shown)
	}
}

func TestTheBinaryDoesNotPayForThis(t *testing.T) {
	linked := strings.Fields(assert.Must(output("../../..", nil, "go", "list", "-deps", "-buildvcs=false", mainPackage)))
	if slices.Contains(linked, "github.com/drover-sh/drover/internal/ops/dist") || !slices.Contains(linked, "github.com/spf13/cobra") {
		t.Errorf("the binary links %v", linked)
	}
}
