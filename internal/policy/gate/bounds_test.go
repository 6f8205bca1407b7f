package gate_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/policy"
)

// monsters would take for ever, or all memory, if work had no bounds.
func monsters() map[string]string {
	n := strings.Repeat
	var calls strings.Builder
	for i := range 60 {
		fmt.Fprintf(&calls, "f%d() { f%d; f%[2]d; }\n", i, i+1)
	}
	return map[string]string{
		"long":          n("a", 2<<20),
		"subshells":     n("( ", 400_000),
		"substitutions": n("$(a ", 200_000) + n(")", 200_000),
		"arithmetic":    "echo $((" + n("1+", 400_000) + "1))",
		"chain":         n("a&&", 300_000) + "a",
		"pipeline":      n("a|", 400_000) + "a",
		"elifs":         "if a; then a; " + n("elif a; then a; ", 50_000) + "fi",
		"statements":    n("a;", 400_000),
		"wrappers":      n("env ", 200_000),
		"evals":         n("eval ", 100_000),
		"self-eval":     `x='eval "$x"'; eval "$x"`,
		"traps":         `x='trap "$x" EXIT'; eval "$x"`,
		"braces":        "echo " + n("{a,b}", 60),
		"nested braces": "echo " + n("{a,", 200_000) + n("}", 200_000),
		"doubling":      "x=ab;" + n("x=$x$x;", 100),
		"arrays":        "x=(a);" + n(`x+=("${x[@]}");`, 100),
		"loops":         n("for a in 1 2 3 4 5 6 7 8; do ", 30) + "a;" + n("done;", 30),
		"calls":         calls.String() + "f0",
		"trimming":      "x=" + n("a", 100_000) + "; echo ${x%%*b}",
		"paths":         "cd " + n("a/", 2000) + "; cat " + n("b ", 50_000),
		"launchers":     n("npx -a ", 2000),
		"finds":         "find " + n("a ", 1000) + n("-exec a {} + ", 1000),
	}
}

func TestWorkIsBounded(t *testing.T) {
	for name, command := range monsters() {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			v := m.gate().Decide(m.policy("", ""), bash(command))
			if !v.Unsure || !strings.Contains(v.Reason, " too ") {
				t.Errorf("got %+v", v)
			}
		})
	}
}

func TestLargeButPlainCommandsPass(t *testing.T) {
	m := newMachine(t)
	for i := range 300 {
		m.write(fmt.Sprintf("project/many/%d", i), "")
	}
	m.check("workspace",
		check{bash("cat > a <<'EOF'\n" + strings.Repeat("if (a) { b(`$c`) } ((\n", 40_000) + "EOF"), "allow"},
		check{bash("python -c '" + strings.Repeat("print([1] * 2)\n", 20_000) + "'"), "allow"},
		check{bash(strings.Repeat("mkdir -p a/b && touch a/b/c\n", 1000)), "allow"},
		check{bash(strings.Repeat("wc -l many/*\n", 100)), "allow"},
		check{bash(":(){ :|:& };:"), "allow"})
}

func TestNoPolicyDenies(t *testing.T) {
	m := newMachine(t)
	m.expect(m.gate(), policy.Policy{}, bash("ls"), "deny unsure")
}

func FuzzDecide(f *testing.F) {
	for _, name := range []string{"workspace", "read-only", "irreversible"} {
		for _, e := range readCorpus(f, name) {
			f.Add(e.command)
		}
	}
	m := newMachine(f)
	g, workspace, readOnly, own := m.gate(), m.policy("", ""), m.policy("", "read-only"), m.policy(team, "team")
	f.Fuzz(func(t *testing.T, command string) {
		var actions []drover.Action
		for _, p := range []policy.Policy{workspace, readOnly, own} {
			v := g.Decide(p, bash(command))
			if v.Action == "" || v.Rule == "" || strings.Contains(v.Reason, "a fault of its own") {
				t.Fatalf("%s: got %+v", p.Name, v)
			}
			actions = append(actions, v.Action)
		}
		if actions[1] == drover.ActionAllow && actions[0] != drover.ActionAllow {
			t.Error("read-only allows what workspace does not")
		}
	})
}

func BenchmarkDecide(b *testing.B) {
	for _, c := range []struct{ name, command string }{
		{"test", "go test ./... 2>&1 | tail -20"},
		{"git", "git status && git diff --stat"},
		{"wrapped", "/bin/bash -lc 'sed -n 1,80p src/main.go'"},
		{"delete", "rm -rf node_modules dist"},
		{"outside", "cat /etc/hosts"},
		{"launched", "npx prettier --check src"},
		{"push", "git push -u origin HEAD"},
	} {
		b.Run(c.name, func(b *testing.B) {
			m := newMachine(b)
			g, p, call := m.gate(), m.policy("", ""), bash(c.command)
			b.ReportAllocs()
			for b.Loop() {
				if g.Decide(p, call).Action != drover.ActionAllow {
					b.Fatal("denied")
				}
			}
		})
	}
}
