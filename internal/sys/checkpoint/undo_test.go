package checkpoint_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/checkpoint"
)

func TestUndoKeepsWhatThePersonChangedAfterwards(t *testing.T) {
	r := newRig(t, busy)
	r.message(`git reset -q --hard; git stash drop -q; git branch -qD topic; git branch agents; mkdir new; echo x >new/x`)
	r.sh(`echo later >>b; git stash -qm later; git gc -q --prune=now; git branch mine
		sed -i 's/^17$/seventeen/' long; echo y >new/y; echo staged later >>src/c; git add src/c`)
	r.undo(plain, "m1")

	assert.Equal(r, "MM a\n M long\nM  src/c\n?? new/y\n?? notes", r.sh(`git status --short -uall`))
	assert.Equal(r, "three\nseventeen", r.sh(`grep e long`))
	assert.Equal(r, "a\nstaged", r.sh(`git show :a`))
	assert.Equal(r, "main\nmine\ntopic", r.sh(`git branch --format='%(refname:short)'`))
	assert.Equal(r, "On main: later\nOn main: two\nOn main: one", r.sh(`git stash list --format=%gs`))
	assert.Equal(r, "loose", r.sh(`git fsck --no-dangling; git show 'stash@{1}^3:s'`))
}

func TestACollisionRefusesUntilForcedAndARedoBringsItBack(t *testing.T) {
	for name, c := range map[string]struct{ agent, person, collides string }{
		"the same line":          {`echo agent >b`, `echo person >b`, "b"},
		"a new file edited":      {`echo agent >new`, `echo person >>new`, "new"},
		"a deleted file made":    {`rm notes`, `echo other >notes`, "notes"},
		"a commit on a commit":   {`git commit -qm agent`, `git commit -q --allow-empty -m person`, "refs/heads/main"},
		"a folder for a file":    {`rm b; mkdir b`, `echo mine >b/mine`, "b"},
		"staged twice":           {`git reset -q`, `echo other >a; git add a`, "a (staged)"},
		"a new repository, used": {`git init -q src`, `cd src; git add c; git commit -qm mine`, "src/.git"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, busy)
			r.message(c.agent + `; echo x >other`)
			r.sh(c.person)
			present := r.files()
			assert.Equal(r, []string{c.collides}, r.refused("m1").Collisions)
			assert.Equal(r, []string{c.collides}, r.undo(force, "m1").Overwritten.First)
			assert.Equal(r, "b\nmy notes\na\nstaged", r.sh(`test ! -e new -a ! -e other -a ! -e src/.git; cat b notes; git show :a`))
			r.undo(redo, "m1")
			assert.Equal(r, present, r.files())
		})
	}
}

func TestNotEvenForceOverwritesWhatCannotBeSaved(t *testing.T) {
	const grow = `head -c 200000 /dev/zero >>`
	for name, c := range map[string]struct{ agent, person, inTheWay string }{
		"grown by the message":     {grow + `data`, `:`, "data"},
		"grown by the person":      {`echo agent >data`, grow + `data`, "data"},
		"in a folder in its place": {`rm data; mkdir data`, grow + `data/big`, "data/big"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, `echo mine >data`)
			r.caps.MaxSize = 100_000
			r.message(c.agent)
			r.sh(c.person)
			present := r.files()
			_, err := r.tryUndo(force, "m1")
			assert.Equal[error](r, &checkpoint.Refusal{Unsaved: []string{c.inTheWay}}, err)
			assert.Equal(r, present, r.files())
			r.sh(`mv ` + c.inTheWay + ` ..`)
			r.undo(force, "m1")
			assert.Equal(r, "mine", r.sh(`cat data`))
		})
	}
}

func TestABranchIsNotCalledRestoredIntoARepositoryThatIsGone(t *testing.T) {
	r := newRig(t, busy)
	r.message(`git branch -qD topic`)
	r.message(`rm -rf .git`)
	assert.Equal(r, []string{".git"}, r.refused("m1").Collisions)
	r.undo(plain, "m2")
	r.undo(plain, "m1")
	assert.Equal(r, "topic", r.sh(`git show topic:t`))
}

func TestASessionIsShownAndUndoneWithoutThePersonsEditsInBetween(t *testing.T) {
	r := newRig(t, committed)
	r.message(`sed -i 's/^2$/two/' long; echo new >new; echo KEY=secret >.env`)
	r.sh(`sed -i 's/^10$/ten/' long; echo mine >b`)
	r.message(`sed -i 's/^two$/zwei/' long; rm a; printf '\0' >bin; git branch x`)
	after := r.files()

	diff, err := r.Diff(r.Context(), []drover.MessageID{"m1", "m2"}, r.caps, true)
	assert.NoError(r, err)
	assert.Equal(r, []drover.FileChange{
		{Path: ".env", Status: drover.FileAdded, Omitted: drover.OmittedIgnored},
		{Path: "a", Status: drover.FileDeleted, Deletions: 1},
		{Path: "bin", Status: drover.FileAdded, Omitted: drover.OmittedBinary},
		{Path: "long", Status: drover.FileModified, Insertions: 1, Deletions: 1},
		{Path: "new", Status: drover.FileAdded, Insertions: 1},
	}, diff.Files)
	assert.Equal(r, []drover.GitChange{{Name: "refs/heads/x", Status: drover.FileAdded, To: r.sh(`git rev-parse x`)}}, diff.Git)
	assert.Equal(r, false, strings.Contains(diff.Patch, "secret"))

	assert.Equal(r, []drover.MessageID{"m1", "m2"}, r.undo(plain, "m1", "m2").Messages)
	assert.Equal(r, " M b\n M long\nten", r.sh(`git status --short --ignored; grep e long`))
	assert.NoError(r, os.WriteFile(filepath.Join(r.home.Dir, "patch"), []byte(diff.Patch), 0o600))
	r.sh(`git apply --check --exclude=bin --exclude=.env ` + filepath.Join(r.home.Dir, "patch"))
	r.undo(redo, "m1", "m2")
	assert.Equal(r, after, r.files())
}

func TestUndoFollowsNoLinkOutOfTheFolderAndWaitsOnNoFIFO(t *testing.T) {
	r := newRig(t, committed+`mkdir ../outside; echo theirs >../outside/c; echo theirs >../outside/a`)
	before := r.files()
	r.message(`rm -r src a b .gitignore .git/index; mkfifo .gitignore .git/index; ln -s ../outside src; ln -s ../outside/a a; ln ../outside/c b; ln -s ../outside/a .drover-undo`)
	r.undo(plain, "m1")
	assert.Equal(r, before, r.files())

	r.message(`cd ..; rm -rf work; ln -s outside work`)
	if _, err := r.tryUndo(force, "m2"); err == nil {
		t.Error("an undo went through a link in the folder's own place")
	}
	assert.Equal(r, "a\nc", r.sh(`ls -A ../outside`))
	r.sh(`rm ../work`)
	r.undo(plain, "m2")
	assert.Equal(r, before, r.files())
}

func TestAnUndoThatWasCutOffIsFinishedByItsRepeat(t *testing.T) {
	r := newRig(t, busy)
	before := r.files()
	r.message(`git reset -q --hard`)
	r.message(`rm -rf .git notes`)
	// With one content out of reach, all but that file is written.
	blob := filepath.Join(r.home.Checkpoints(), "blobs", r.sh(`echo my notes | sha256sum | cut -c-64`))
	assert.NoError(r, os.Rename(blob, blob+".away"))
	if _, err := r.tryUndo(plain, "m1", "m2"); err == nil {
		t.Fatal("the undo did not fail")
	}
	assert.NoError(r, os.Rename(blob+".away", blob))
	r.Store = checkpoint.New(r.home)
	assert.Equal(r, 2, len(r.undo(plain, "m1", "m2").Messages))
	assert.Equal(r, before, r.files())
}

func TestChangesThatMayBeAnothersNeedForce(t *testing.T) {
	r := newRig(t, committed)
	first := r.begin()
	r.message(`echo second >b`)
	r.sh(`echo first >a`)
	assert.Equal(r, first, r.refused(first).Unfinished)
	r.finish(first)
	assert.Equal(r, drover.MessageID("m2"), r.refused(first).Beside.Message)
	r.undo(force, first)
	assert.Equal(r, "", r.sh(`git status --short`))
}

func TestWhatMovesInOtherCheckoutsMeanwhileStays(t *testing.T) {
	r := newRig(t, committed+`git worktree add -q ../side -b side`)
	r.dir = filepath.Join(r.top, "side")
	r.message(`echo agent >a; cd ../work; echo person >b; git commit -qam person; git branch drover/task`)
	r.undo(plain, "m1")
	assert.Equal(r, "person\nperson", r.sh(`git status --short; cd ../work; git status --short; git log -1 --format=%s main; git show drover/task:b`))
}

func TestAFileRewrittenUnderItsOldTimeIsNoticed(t *testing.T) {
	r := newRig(t, `echo one >a; touch -d 2020-01-01 a`)
	// The stamp of a file counts only once it is older than a tick of the disk's clock.
	for began := time.Now(); time.Since(began) < 50*time.Millisecond; {
		r.message(`:`)
	}
	assert.Equal(r, 1, r.message(`echo two >a; touch -d 2020-01-01 a`).Files)
}

func TestNoCheckpointIsAnError(t *testing.T) {
	r := newRig(t, `echo a >a`)
	stopped, stop := context.WithCancel(r.Context())
	stop()
	subject := checkpoint.Subject{Message: "m", Dir: r.dir}
	assert.Equal(r, true, errors.Is(r.Begin(stopped, subject, r.caps), context.Canceled))
	assert.NoError(r, os.WriteFile(r.home.Checkpoints(), nil, 0o600))
	assert.Equal(r, true, r.Begin(r.Context(), subject, r.caps) != nil)
}

func TestASweepKeepsToTheCapsAndSparesWhatIsNeeded(t *testing.T) {
	r := newRig(t, `echo mine >mine`)
	r.message(`rm mine`)
	for range 4 {
		r.message(`head -c 100000 /dev/urandom >noise`)
	}
	open := r.begin()
	standings := map[drover.MessageID]checkpoint.Standing{"m1": checkpoint.Ended, "m2": checkpoint.Ended, "m3": checkpoint.Ended, "m5": checkpoint.Ended, open: checkpoint.Open}
	sweep := func(now time.Time) (left []drover.MessageID, blobs int) {
		assert.NoError(r, r.Sweep(r.Context(), r.caps, now, func(id drover.MessageID) (checkpoint.Standing, error) { return standings[id], nil }))
		for _, id := range []drover.MessageID{"m1", "m2", "m3", "m4", "m5", open} {
			if r.Has(id) {
				left = append(left, id)
			}
		}
		return left, strings.Count(r.sh(`find `+r.home.Checkpoints()+` -size +90k`)+"\n", "\n")
	}
	r.caps.MaxTotal = 250_000
	left, blobs := sweep(time.Now())
	assert.Equal(r, []any{[]drover.MessageID{"m1", "m5", open}, 2}, []any{left, blobs})
	r.undo(plain, "m1")
	assert.Equal(r, "mine", r.sh(`cat mine`))

	left, blobs = sweep(time.Now().Add(r.caps.MaxAge + time.Hour))
	assert.Equal(r, []any{[]drover.MessageID{open}, 1}, []any{left, blobs})
}

func TestASweepHoldsUpNoMessageAndSparesWhatIsUsedMeanwhile(t *testing.T) {
	r := newRig(t, `echo one >one; echo two >two`)
	r.message(`rm one`)
	assert.NoError(r, r.Sweep(r.Context(), r.caps, time.Now(), func(drover.MessageID) (checkpoint.Standing, error) {
		r.undo(plain, "m1")
		r.message(`rm two`)
		return checkpoint.Forgotten, nil
	}))
	r.undo(plain, "m2")
	r.undo(redo, "m1")
	assert.Equal(r, "two", r.sh(`cat *`))
}

func TestAnEmptyGitFolderAboveMakesNoCheckout(t *testing.T) {
	r := newRig(t, `mkdir -p ../.git/hooks; echo mine >data; echo theirs >../beside`)
	r.message(`echo agent >data; echo meanwhile >../beside`)
	r.undo(plain, "m1")
	assert.Equal(r, "mine\nmeanwhile", r.sh(`cat data ../beside`))
}
