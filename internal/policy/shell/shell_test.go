package shell_test

import (
	"strings"
	"testing"

	"github.com/drover-sh/drover/internal/policy/shell"
)

type host map[string]string

func (h host) LookupEnv(name string) (string, bool) { value, ok := h[name]; return value, ok }
func (host) WorkTree(string) string                 { return "/top" }

// TestRead shows each command that is not passive as DIR: ARG|ARG, with ? for unknown text.
func TestRead(t *testing.T) {
	for line, want := range map[string]string{
		`a "b c" d\ e 'f'"g" "" $'\t\x41' "\a\$"`:         "/d: a|b c|d e|fg||\tA|\\a$",
		`a ~ ~/b "~" $HOME "$UNSET/c"`:                    "/d: a|/h|/h/b|~|/h|?/c",
		`a b{c,d{e,f}} {1..99} '{g,h}' {}`:                "/d: a|bc|bde|bdf|1|99|{g,h}|{}",
		`x="b c"; y=; a $x "$x" $y z$x`:                   "/d: a|b|c|b c|zb|c",
		`x=b/c.d.e; a ${x%.*} ${x%%.*} ${x#*.} ${x##*.}`:  "/d: a|b/c.d|b/c|d.e|e",
		`x=1; x=2 a $x; (x=3); x=4 | b; c $x`:             "/d: a|1; /d: b; /d: c|1",
		`f() { a "$2" "$@"; }; f "b c" d`:                 "/d: a|d|b c|d",
		`for x in b c; do a $x{1,2}; done`:                "/d: a|b1|b2; /d: a|c1|c2",
		`cd e || exit; a; if b; then cd ..; fi; c`:        "/d/e: a; /d/e: b; /d: c; /d/e: c",
		`sudo -u b env C=d nice a -e`:                     "/d: a|-e",
		`export x=1; y=2; sh -c 'a $x $y $1' _ z`:         "/d: a|1|?|z",
		`find b -exec a {} \; | xargs c`:                  "/d: find|b|-exec|a|{}|;; /d: a|b/?; /d: c|b/?",
		`trap 'a $x' EXIT; x=$(mktemp -d)`:                "/d: mktemp|-d; /d: a|/tmp/tmp.?",
		`cd "$(git rev-parse --show-toplevel)"; a "$PWD"`: "/d: git|rev-parse|--show-toplevel; /top: a|/top",
	} {
		commands, err := shell.Read(line, "/d", host{"HOME": "/h"})
		var shown []string
		for _, c := range commands {
			if !c.Passive {
				shown = append(shown, c.Dir+": "+strings.Join(c.Args, "|"))
			}
		}
		if got := strings.ReplaceAll(strings.Join(shown, "; "), shell.Unknown, "?"); err != nil || got != want {
			t.Errorf("%s\n got %s (%v)\nwant %s", line, got, err, want)
		}
	}
}
