package gate_test

import (
	"fmt"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/policy/tool"
)

// tryRule checks which commands one rule catches, when all others get the opposite.
func tryRule(t *testing.T, action, conditions string, hits, misses []string) {
	t.Helper()
	m, other := newMachine(t), map[string]string{"allow": "deny", "deny": "allow"}[action]
	p := m.policy(fmt.Sprintf("[policies.p]\nextends = 'open'\ndefault = '%s'\nrules = [{ action = '%s', %s }]", other, action, conditions), "p")
	for _, command := range hits {
		m.expect(m.gate(), p, bash(command), action+" rule 1")
	}
	for _, command := range misses {
		m.expect(m.gate(), p, bash(command), other+" default")
	}
}

type list = []string

func TestRulesThatDeny(t *testing.T) {
	for conditions, c := range map[string][2]list{
		`command = "git push --force*"`: {
			{"git push --force", "git push origin a --force-with-lease", "git -C a push -uf", "git push origin +a", "sudo git push -f"},
			{"git push", "git fetch --force", "echo git push --force", "git commit -m push -f"},
		},
		`command = "rm -rf *"`: {
			{"rm -rf a", "rm -fr a", "/usr/bin/rm a -f -R", "rm --recursive --force a", "rm -rvf $x", "ls | xargs rm -rf"},
			{"rm -r a", "rm -f a", "rm -- -rf", "git rm -rf a"},
		},
		`command = "rm -rf /"`:  {{"rm -rf a /", "rm -rf //"}, {"rm -rf /a"}},
		`command = "cat ~/a/*"`: {{"cat b $HOME/a/c"}, {"cat a/c"}},
		`command = "npm publish"`: {
			{"npm publish", "npm publish --tag next dist", "npm --registry x publish", "make && bash -c 'npm publish'"},
			{"npm run publish", "npm install", "pnpm publish", "npm $x"},
		},
		`command = "cargo publish"`:            {{"cargo +nightly publish"}, {"cargo test"}},
		`command = "kubectl delete -n prod"`:   {{"kubectl -n prod delete pod a", "kubectl delete pod -n prod"}, {"kubectl delete -n dev a"}},
		`command = "find -delete"`:             {{"find . -delete"}, {"find . -depth -ls"}},
		`command = "git * main"`:               {{"git push origin main"}, {"git push"}},
		`command = ["sudo *", "curl"]`:         {{"sudo ls", "env sudo -u a ls", "curl -s a"}, {"ls"}},
		`command = "sudo"`:                     {{"sudo -i", "sudo ls"}, {"ls"}},
		`command = ["npm i* -g", "pnpm i -g"]`: {{"npm install --global a", "pnpm i -g a"}, {"npm i a"}},
		`path = "secrets/**"`: {
			{"cat secrets/key", "cd secrets; cat key", "a < secrets/key", "a > src/../secrets/b", "cat s*/k*", "rm -rf ~/project", "a --in=secrets/key"},
			{"cat secrets.md", "cat src/secrets/a", "echo secrets/key", "npm run secrets", "grep secrets README.md", "grep -r a ."},
		},
		`path = "**/*.{pem,key}"`:        {{"cat a.pem", "cat a/b/c.key"}, {"cat a.pem.txt", "cat /etc/a.pem"}},
		`path = "~/notes"`:               {{"ls ../notes", "cat out-link/sub/a"}, {"ls ~/notes2"}},
		`path = "out-link/sub"`:          {{"cat ~/notes/sub/a"}, {"cat ~/notes/b"}},
		`path = "/**/.env"`:              {{"cat .env", "cat /a/.env", "cat .e*"}, {"cat .envrc"}},
		`kind = "edit", path = ".env"`:   {{"echo a >> .env", "sed -i s/a/b/ .env", "rm .env", "cp /tmp/.env ."}, {"cat .env", "node --env-file=.env"}},
		`kind = "delete"`:                {{"rm a"}, {"touch a"}},
		`command = "rm", path = "docs"`:  {{"rm a docs/a.md"}, {"cat docs/a.md; rm a"}},
		`tool = "bash", command = "cat"`: {{"cat a"}, {"ls"}},
	} {
		t.Run(conditions, func(t *testing.T) { tryRule(t, "deny", conditions, c[0], c[1]) })
	}
}

func TestRulesThatAllow(t *testing.T) {
	for conditions, c := range map[string][2]list{
		`command = "npm test"`: {
			{"npm test", "npm test -- -u src/a.js", "cd src && CI=1 timeout 9 npm test 2>&1 >/dev/null", "/bin/bash -lc 'npm test'"},
			{"npm test && make", "npm test | sh", "npm test $(make)", "npm test > a", "./npm test", "sudo npm test", "npm -g install test", "npm $x"},
		},
		`command = "sudo apt-get install *"`: {{"sudo apt-get install -y a b"}, {"sudo apt-get remove a", "sudo ls"}},
		`command = "rm -rf build/*"`:         {{"rm -rf build/a ./build/b"}, {"rm -rf build/a /", "rm -rf build/../../a"}},
		`command = "./scripts/*.sh"`:         {{"./scripts/a.sh", "scripts/a.sh", "cd scripts; ./a.sh"}, {"./scripts/../../a.sh", "a.sh"}},
		`command = "find *"`:                 {{"find . -name a"}, {"find . -exec make {} +"}},
		`command = "pytest", path = "src"`:   {{"pytest src/a.py src/b.py"}, {"pytest src/a.py /a.py", "pytest"}},
		`path = ["docs/**", "out-link"]`: {
			{"touch docs/a", "cat docs/a > docs/b", "rm -rf docs/old"},
			{"rm docs/a src/a", "make docs/a", "cat docs/a > b", "touch docs/../a", "touch out-link/a", "touch $x"},
		},
	} {
		t.Run(conditions, func(t *testing.T) { tryRule(t, "allow", conditions, c[0], c[1]) })
	}
}

const team = `[policies.team]
extends = "base"

[[policies.team.rules]]
action = "allow"
command = "git push --force-with-lease"

[[policies.team.rules]]
action = "ask"
tool = "mcp__github__*"

[[policies.team.rules]]
action = "ask"
command = "git push"

[policies.base]
rules = [
  { action = "allow", kind = "edit", path = "~/notes/**" },
  { action = "halt", command = "terraform destroy", reason = "Never." },
]

[policies.looser]
extends = "read-only"
default = "ask"
`

func TestOrderAndStrictness(t *testing.T) {
	m := newMachine(t)
	p := m.policy(team, "team")
	for _, c := range []check{
		{bash("git push --force-with-lease"), "allow rule 1 (line 4)"},
		{bash("git push --force-with-lease; git push"), "ask rule 3 (line 12)"},
		{bash("git push; rm -rf /"), "deny recursive-delete"},
		{bash("rm -rf /; terraform destroy; git push"), "halt rule 2 (line 19)"},
		{bash("git push --force-with-lease > ~/.bashrc"), "deny outside-edit"},
		{bash("echo a > ~/notes/a"), "allow"},
		{named("mcp__github__merge"), "ask rule 2 (line 8)"},
		{named("mcp__jira__get"), "allow default"},
		{files(edit, "out-link/a"), "allow rule 1 (line 18)"},
		{files(edit, "~/notes/a", "~/a"), "deny outside-edit"},
		{tool.Call{Kind: edit, Partial: true}, "deny unsure"},
	} {
		m.expect(m.gate(), p, c.call, c.want)
	}
	if v := m.gate().Decide(p, bash("terraform destroy")); v.Rule != "base: rule 2 (line 19)" || v.Reason != "Never." {
		t.Errorf("got %+v", v)
	}
	looser := m.policy(team, "looser")
	m.expect(m.gate(), looser, bash("ls"), "allow harmless")
	m.expect(m.gate(), looser, files(drover.ToolFetch), "ask default")
}
