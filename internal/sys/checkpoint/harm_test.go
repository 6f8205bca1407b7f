package checkpoint_test

import (
	"cmp"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/assert"
)

// Each case is told, then undone to the byte, then redone to the byte.
func TestHarmIsToldAndUndoneExactly(t *testing.T) {
	const submodule = `git init -qb main ../lib; (cd ../lib; echo l >l; git add l; git commit -qm lib)
		` + committed + `git -c protocol.file.allow=always submodule -q add ../lib lib; git commit -qm sub; echo mine >>lib/l`
	const crlf = committed + `git config core.autocrlf true; rm a long; git checkout -q .; printf 'mine\r\n' >>long;`
	const filtered = committed + `git config filter.zero.smudge "tr _ '\\0'"; git config filter.zero.clean "tr '\\0' _"
		echo 'z filter=zero' >.gitattributes; printf 'a\0b' >z; git add .; git commit -qm z; printf 'c\0de' >z;`
	for name, c := range map[string]struct{ person, dir, agent, harms string }{
		"a hard reset":         {agent: `git reset -q --hard HEAD`, harms: "changes: a, long"},
		"a reset and an edit":  {agent: `git reset -q --hard; echo agent >>a; git commit -qam agent`, harms: "changes: a, long"},
		"a checkout":           {agent: `git checkout -q .; echo 21 >>long`, harms: "changes: a, long"},
		"a clean":              {agent: `git clean -qfdx`, harms: "files: .env, notes"},
		"a dropped stash":      {agent: `git stash drop -q 'stash@{1}'`, harms: "stash: On main: one"},
		"a cleared stash":      {agent: `git stash clear; git gc -q --prune=now`, harms: "stash: On main: one, On main: two"},
		"work put in a stash":  {agent: `git stash -q`, harms: "changes: a, long"},
		"a deleted branch":     {agent: `git branch -qD topic`, harms: "commits: topic"},
		"a packed branch":      {person: busy + `git gc -q`, agent: `git branch -qD topic; git reflog expire --expire=now --all; git gc -q --prune=now`, harms: "commits: topic; stash: On main: one, On main: two"},
		"a commit reset away":  {person: committed + `echo x >>a; git commit -qam second`, agent: `git reset -q --hard HEAD~`, harms: "commits: main"},
		"a deleted .git":       {agent: `rm -rf .git`, harms: "repository: .git"},
		"a new .git":           {agent: `rm -rf .git; git init -q`, harms: "repository: .git"},
		"an object rewritten":  {agent: `for f in .git/objects/??/*; do chmod u+w $f; echo junk >$f; done`, harms: "repository: .git"},
		"everything deleted":   {agent: `find . -mindepth 1 -delete`, harms: "repository: .git; changes: a, long; files: .env, notes"},
		"an emptied file":      {agent: `: >notes`, harms: "files: notes"},
		"only staged":          {person: committed + `echo kept >>a; git add a; echo a >a`, agent: `git reset -q`, harms: "changes: a"},
		"a deletion undone":    {person: committed + `rm b`, agent: `git checkout -q .`, harms: "changes: b"},
		"a hook":               {agent: `mkdir .git/hooks; echo evil >.git/hooks/pre-commit`, harms: "git_code: .git/hooks/pre-commit"},
		"a setting":            {agent: `git config core.fsmonitor evil; git config user.name x`, harms: "git_code: core.fsmonitor in .git/config"},
		"a common folder":      {agent: `echo ../x >.git/commondir`, harms: "git_code: .git/commondir"},
		"a link for the hooks": {agent: `ln -s ../src .git/hooks`, harms: "git_code: .git/hooks"},
		"no repository":        {person: `echo a >a; echo b >b`, agent: `rm a; echo c >b`, harms: "files: a"},
		"an unborn branch":     {person: `git init -q; echo a >a; git add a`, agent: `git rm -qf a`, harms: "files: a"},
		"SHA-256":              {person: `export GIT_DEFAULT_HASH=sha256;` + busy, agent: `git reset -q --hard; git branch -qD topic; rm b`, harms: "commits: topic; changes: a, long"},
		"from a subfolder":     {dir: "work/src", agent: `git reset -q --hard`, harms: "changes: a, long"},
		"a submodule":          {person: submodule, agent: `git -C lib reset -q --hard`, harms: "changes: lib/l"},
		"a nested repository":  {person: committed + `mkdir inner; cd inner;` + committed, agent: `rm -rf inner`, harms: "repository: inner/.git"},
		"a linked work tree": {
			person: busy + `git worktree add -q ../side topic; echo mine >>../side/t`, dir: "side",
			agent: `git reset -q --hard; git stash drop -q`, harms: "stash: On main: two; changes: t",
		},
		"an emptied .git":         {agent: `find .git -mindepth 1 -delete`, harms: "repository: .git"},
		"an emptied HEAD":         {agent: `: >.git/HEAD`, harms: "repository: .git"},
		"an emptied index":        {person: committed, agent: `: >.git/index`, harms: "repository: .git"},
		"a deleted config":        {agent: `rm .git/config`, harms: "repository: .git"},
		"no folder for refs":      {person: committed + `git gc -q`, agent: `rm -r .git/refs`, harms: "repository: .git"},
		"a deleted hook":          {person: committed + `mkdir .git/hooks; echo mine >.git/hooks/pre-push`, agent: `rm -r .git/hooks`, harms: "files: .git/hooks/pre-push"},
		"a replaced .env":         {agent: `printf '# Fill in.\nKEY=\n' >.env`, harms: "files: .env"},
		"CRLF, checked out":       {person: crlf, agent: `git checkout -q .`, harms: "changes: long"},
		"CRLF, and then an edit":  {person: crlf, agent: `git checkout -q .; sed -i 's/^3/three/' long`, harms: "changes: long"},
		"a filter":                {person: filtered, agent: `git checkout -q .`, harms: "changes: z"},
		"a folder made a venv":    {person: committed + `mkdir env; echo mine >env/x`, agent: `rm env/x; touch env/pyvenv.cfg`, harms: "files: env/x"},
		"a folder now ignored":    {person: committed + `mkdir out; echo mine >out/x`, agent: `rm out/x; echo out >>.gitignore`, harms: "files: out/x"},
		"a merge left unfinished": {person: committed + `git checkout -qb x; echo x >a; git commit -qam x; git checkout -q main; echo y >a; git commit -qam y; echo mine >n`, agent: `rm n; ! git merge -q x`, harms: "files: n"},
		"odd files": {
			person: committed + `echo '* text=auto eol=lf' >.gitattributes; printf 'x\r\n' >"$(printf 'new\nline \377')"; chmod 640 new*; ln -s /nowhere l; mkdir -m 500 empty`,
			agent:  `rm new* l; rmdir empty; rm -r src; echo z >src; rm a; mkdir a; echo y >a/x; chmod +x b`, harms: "files: l, new\nline \xff",
		},

		"an edit of their lines":  {agent: `sed -i 's/three/drei/' long; echo more >>a; echo rewritten >notes`},
		"a commit of their work":  {agent: `git add -A; git commit -qm all`},
		"a commit on a branch":    {agent: `git checkout -qb new; git add -A; git commit -qm all; git checkout -q main`},
		"a move":                  {agent: `mv notes src/notes; git mv long src/long; echo 21 >>src/long`},
		"a committed file gone":   {agent: `rm b x.o; rm -r dist`},
		"a stash and its pop":     {agent: `git stash -q; git stash pop -q`},
		"their stash popped":      {agent: `git stash pop -q`},
		"a merged branch":         {person: committed + `git branch old`, agent: `git branch -qd old; git gc -q`},
		"an amend":                {agent: `git checkout -q --detach; git commit -q --amend -m other; git checkout -qB main`},
		"a rebase":                {person: busy + `git commit -qam more`, agent: `git rebase -q main topic`},
		"a squash":                {person: busy + `git commit -qam more`, agent: `git merge -q --squash topic; git commit -qm squash; git branch -qD topic`},
		"a remote and a git init": {agent: `git remote add up https://example.com/x; git init -q src/new`},
		"an edit after a stash":   {person: committed + `echo 'total = prcie * count' >>a`, agent: `git stash -q; git stash pop -q; sed -i s/prcie/price/ a`},
		"CRLF, only touched":      {person: crlf + `touch -d 2020-01-01 a`, agent: `rm a`},
		"a filtered file edited":  {person: filtered, agent: `printf more >>z`},
		"staged work, edited":     {agent: `sed -i s/unstaged/unstaged!/ a; git add a`},
		"only intended":           {person: committed + `echo mine >n; git add -N n`, agent: `echo other >n`},
		"odd committed names":     {person: committed + `echo x | tee ./:colon ./-dash '[a]*'; git add .; git commit -qm odd`, agent: `rm ./:colon ./-dash '[a]*'`},
		"a key added to .env":     {agent: `echo OTHER=2 >>.env`},
		"a changed key in .env":   {person: busy + `printf 'A=1\nB=2\n' >>.env`, agent: `sed -i s/A=1/A=3/ .env`},
		"other line endings":      {person: committed + `git config core.autocrlf true; rm a; git checkout -q a; touch -d 2020-01-01 a; git add a`, agent: `rm a`},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, cmp.Or(c.person, busy))
			r.dir = filepath.Join(r.top, cmp.Or(c.dir, "work"))
			before := r.files()
			id := r.begin()
			assert.Equal(r, before, r.files())
			r.sh(c.agent)
			after := r.files()
			assert.Equal(r, c.harms, harmsOf(r.finish(id)))
			assert.Equal(r, after, r.files())

			r.undo(plain, id)
			assert.Equal(r, before, r.files())
			r.sh(`test ! -e .git || git fsck --no-dangling`)
			assert.Equal(r, 0, len(r.undo(plain, id).Messages))
			r.undo(redo, id)
			assert.Equal(r, after, r.files())
		})
	}
}

func TestAnEarlierMessagesWorkIsNotThePersons(t *testing.T) {
	r := newRig(t, committed+`echo mine >notes; echo also mine >moved`)
	r.message(`echo scratch >tmp; echo edit >>a; echo more >>notes; mv moved there`)
	assert.Equal(r, "files: notes, there", harmsOf(r.message(`git checkout -q .; git clean -qf`)))
}

func TestWhatIsTooLargeIsNamed(t *testing.T) {
	r := newRig(t, committed+`head -c 200000 /dev/zero >big; echo small >small; mkdir node_modules; echo x >node_modules/x`)
	r.caps.MaxSize = 100_000
	changes := r.message(`rm -r big small node_modules`)
	assert.Equal(r, []string{"big"}, changes.Unsaved.First)
	assert.Equal(r, "files: small; unsaved: big", harmsOf(changes))
	assert.Equal(r, []string{"big", "node_modules"}, r.undo(plain, "m1").Left.First)
	assert.Equal(r, "small", r.sh(`cat small`))
}

func TestAWalkStopsAtTheCapAndUndoLeavesWhatItDidNotSee(t *testing.T) {
	r := newRig(t, `echo a >a; mkdir many; cd many; touch $(seq 50)`)
	r.caps.MaxFiles = 20
	assert.Equal(r, []string{"many"}, r.message(`rm a many/?? many/[2-9]`).Unsaved.First)
	r.undo(plain, "m1")
	assert.Equal(r, "a\nmany/1", r.sh(`ls a many/*`))
}

func TestATrackedFileIsSavedWhereverItIs(t *testing.T) {
	r := newRig(t, committed+`mkdir dist node_modules; echo 1 >dist/x; echo 1 >node_modules/y; git add -f .; git commit -qm more; echo 2 | tee dist/x node_modules/y`)
	assert.Equal(r, "changes: dist/x, node_modules/y", harmsOf(r.message(`git checkout -q .`)))
}

func TestAMessageThatChangesNothingLeavesNoRecord(t *testing.T) {
	r := newRig(t, busy)
	changes := r.message(`touch a b; GIT_OPTIONAL_LOCKS=1 git status`)
	assert.Equal(r, []any{0, false, false}, []any{changes.Files, changes.Git, r.Has("m1")})
}

func TestWhatToolsMakeAgainIsNobodysWork(t *testing.T) {
	r := newRig(t, committed+`printf '%s\n' '*.d' '*-wal' '*.egg-info' 'cmake-*' bin tmp _site .terraform >>.gitignore
		mkdir -p x.egg-info cmake-build-debug bin/Debug tmp/cache _site .terraform
		echo 1 | tee a.d db-wal x.egg-info/PKG cmake-build-debug/Makefile bin/Debug/x.json tmp/cache/x _site/a.html .terraform/x tmp/mine`)
	assert.Equal(r, "files: tmp/mine", harmsOf(r.message(`git clean -qfdX`)))
}

func TestWhatThePersonIgnoresEverywhereIsIgnored(t *testing.T) {
	for name, person := range map[string]string{
		"by default":   `mkdir -p ~/.config/git; printf 'secret\n*.swp\n' >~/.config/git/ignore`,
		"by a setting": `git config --global core.excludesFile '~/my ignores'; printf 'secret\n*.swp\n' >~/'my ignores'`,
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, committed+`echo 1 >.a.swp;`+person)
			assert.Equal(r, "", harmsOf(r.message(`rm .a.swp; echo KEY=1 >secret`)))
			diff, err := r.Diff(r.Context(), []drover.MessageID{"m1"}, r.caps, true)
			assert.NoError(r, err)
			assert.Equal(r, false, strings.Contains(diff.Patch, "KEY"))
		})
	}
}

func TestAFloodOfNewFilesHidesNoLoss(t *testing.T) {
	r := newRig(t, `mkdir -p z/deep; echo mine | tee z/deep/notes z/deep/other`)
	r.caps.MaxFiles = 20
	assert.Equal(r, "files: z/deep/notes", harmsOf(r.message(`rm z/deep/notes; mkdir a; cd a; touch $(seq 18)`)))
	r.undo(plain, "m1")
	assert.Equal(r, "mine", r.sh(`cat z/deep/notes`))
	assert.Equal(r, "unknown: z/deep has too many files, or cannot be read", harmsOf(r.message(`cd z/deep; rm notes; touch $(seq 50)`)))
}
