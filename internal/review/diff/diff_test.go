package diff_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/drover-sh/drover/internal/review/diff"
)

const sample = `diff --git a/old.go b/new name.go
similarity index 90%
rename from old.go
rename to new name.go
--- a/old.go
+++ b/new name.go
@@ -4,3 +4,3 @@ func f() {
 a
--- b
+++ c
 d
@@ -20 +20,2 @@
 e
+f
\ No newline at end of file
diff --git "a/\303\251\n" "b/\303\251\n"
deleted file mode 100644
--- "a/\303\251\n"
+++ /dev/null
@@ -1 +0,0 @@
-gone
diff --git a/x b/y.png b/x b/y.png
Binary files a/x b/y.png and b/x b/y.png differ
`

func TestParse(t *testing.T) {
	d := diff.Parse(sample)
	want := []diff.File{
		{Path: "new name.go", OldPath: "old.go", Added: 2, Removed: 1},
		{Path: "é\n", Removed: 1, OldMode: "100644"},
		{Path: "x b/y.png", Binary: true},
	}
	if delta := cmp.Diff(want, d.Files); delta != "" {
		t.Error(delta)
	}
	var shown []string
	for _, path := range append(d.Paths(), "old.go") {
		for line := -1; line < 30; line++ {
			if d.Shows(path, line) {
				shown = append(shown, fmt.Sprint(path, ":", line))
			}
		}
	}
	if got := strings.ReplaceAll(strings.Join(shown, " "), "new name.go:", ""); got != "4 5 6 20 21" {
		t.Errorf("shows %s", got)
	}
}

func change(path string, lines ...string) string {
	return fmt.Sprintf("diff --git a/%s b/%[1]s\n@@ -1 +1 @@\n%s\n", path, strings.Join(lines, "\n"))
}

func TestAngles(t *testing.T) {
	code := func(lines int) string { return strings.Repeat("+x = x + 1\n", lines) }
	for _, c := range []struct{ patch, want string }{
		{"", "correctness"},
		{change("README.md", "+Set the password with a mutex.") + change("docs/auth.png") + change("LICENSE"), "docs"},
		{"diff --git a/a.go b/a.md\nrename from a.go\nrename to a.md\n", "correctness docs"},
		{change("logo.png"), "correctness"},
		{change("requirements.txt", "+flask") + change("CMakeLists.txt"), "correctness"},
		{change("license.go", "+x++") + change("bin/changes", "+ls"), "correctness"},
		{change("author.go", " mu.Lock()", "+// The password needs a mutex.", "+tokens := lex(s)"), "correctness"},
		{change("a.js", "+await load()", "+re.exec(s)", "+export const n = 1"), "correctness"},
		{change("a.py", "+retrieval(losslessly)") + change("a.sh", "+go build"), "correctness"},
		{change("a.kt", "+check(oldPassword)"), "correctness security"},
		{change("internal/a.go", "-func Old() {}"), "correctness"},
		{change("package-lock.json", code(500), "+jwt") + change("vendor/a.go", code(500)), "correctness"},
		{change("a.go", "+x++") + change("guide.rst"), "correctness docs"},
		{change("a_test.go", "+go func() {", "+password := 1", code(500)), "correctness tests"},
		{change("testdata/want.md"), "correctness tests"},
		{change("lib.rs", "+#[test]"), "correctness tests"},
		{change("a.py", code(20)), "correctness tests"},
		{change("a.py", code(150)), "correctness tests simplicity"},
		{change("a.py", "+subprocess.run(line, shell=True)"), "correctness security"},
		{change("a.rb", "-return unless authorized?"), "correctness security"},
		{change("a.go", `+db.Query("SELECT a FROM b WHERE c = " + c)`), "correctness security"},
		{change("auth/check.go", "+x++"), "correctness security"},
		{change(".github/workflows/ci.yml", "+on: push"), "correctness security"},
		{change("a.go", "-func Parse(s string) {", "+func Parse(s []byte) {"), "correctness api-contract"},
		{change("A.java", "-  public int size() {"), "correctness api-contract"},
		{change("a.ts", "+app.post('/users', create)"), "correctness api-contract"},
		{change("api/v1.proto", "+int32 n = 2;"), "correctness api-contract"},
		{change("a.go", "-\tmu.Lock()"), "correctness concurrency"},
		{change("a.rs", "+thread::spawn(f);"), "correctness concurrency"},
		{
			change("login.go", "-type User struct{}", "+\tgo serve()", code(200)) + change("README.md"),
			"correctness tests security api-contract concurrency docs simplicity",
		},
	} {
		if got := strings.Join(diff.Parse(c.patch).Angles(), " "); got != c.want {
			t.Errorf("%.120q: got %s, want %s", c.patch, got, c.want)
		}
	}
}

func BenchmarkLargeDiff(b *testing.B) {
	var patch strings.Builder
	for i := range 200 {
		patch.WriteString(change(fmt.Sprintf("file%d.go", i), strings.Repeat("+\ttotal = add(total, price(items[i]), shipping)\n", 100)))
	}
	d := diff.Parse(patch.String())
	for name, work := range map[string]func(){
		"Parse":  func() { diff.Parse(patch.String()) },
		"Split":  func() { d.Split(2000) },
		"Angles": func() { d.Angles() },
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(patch.Len()))
			for b.Loop() {
				work()
			}
		})
	}
}
