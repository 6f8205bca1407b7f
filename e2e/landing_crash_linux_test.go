package e2e_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/git/gittest"
	"github.com/drover-sh/drover/internal/sys/proc/proctest"
	"github.com/drover-sh/drover/internal/sys/sleep"
	"github.com/drover-sh/drover/internal/task/taskrules"
)

var landingRounds = flag.Int("landing-rounds", 1, "how many seeds each crash test of a landing tries")

// halt is for bash. It holds its caller at a step that has a file in $stage/traps, or that uses up
// the fuse, until the test has killed the daemon. What is let finish then goes on without it.
const halt = `halt() {
	read -r fuse < $stage/fuse
	[ "${fuse:-0}" -gt 0 ] && { echo >> $stage/steps; mapfile steps < $stage/steps; } || fuse=-1
	if [ ${#steps[@]} = $fuse ] || [ -e "$stage/traps/$1" ]; then
		echo "$1" >> $stage/halted
		while [ -e $stage/halted ]; do sleep 0.02; done
	fi
}
`

const haltingGit = `for ((i = 1; i <= $#; i++)); do case ${!i} in -c) ((i++)) ;; -*) ;; *) verb=${!i}; break ;; esac; done
halt "before $verb"
$git "$@"
code=$?
halt "after $verb"
exit $code
`

// haltingCheck notes each commit that passes.
const haltingCheck = `halt check
test -e strict -a -e sloppy && exit 1
cat .git/HEAD >> $stage/passed
`

// A landingScene has three ready tasks for main, which is checked out. The second rewrites what the first
// adds, so neither can be merged again unnoticed. The third fails the check only together with main.
type landingScene struct {
	*author
	random *rand.Rand
	// remote and colleague are set if the landing is pushed.
	remote, colleague *gittest.Repo
	// theirs are the commits that people have made since the tasks were ready.
	theirs []string
	// met has the steps at which a daemon has died.
	met   map[string]bool
	kills int
}

var landingTasks = []string{"first", "second", "sloppy"}

// forEachLanding pushes with every other seed, and takes the strategies in turn. Six rounds have every pair.
func forEachLanding(t *testing.T, pushFirst bool, test func(*landingScene)) {
	t.Parallel()
	for seed := *crashSeed; seed < *crashSeed+uint64(*landingRounds); seed++ {
		push := (seed%2 == 1) == pushFirst
		t.Run(fmt.Sprintf("seed %d push %t", seed, push), func(t *testing.T) {
			s := newLandingScene(t, seed, push)
			test(s)
			s.endsAsIfNeverKilled()
		})
	}
}

// newLandingScene returns once the daemon that was asked to land has died in its first check.
func newLandingScene(t *testing.T, seed uint64, push bool) *landingScene {
	s := &landingScene{author: newWorker(t, ""), random: rand.New(rand.NewPCG(seed, 0)), met: map[string]bool{}}
	git := filepath.Join(s.box.Bin, "git")
	prelude := fmt.Sprintf("#!%s/bash\nstage=%s git=%s\n%s", s.box.Bin, s.Stage, assert.Must(os.Readlink(git)), halt)
	s.Repo.At(s.Stage).Write("check", prelude+haltingCheck)
	s.setFuse(0)
	s.Repo.Run("switch", "--quiet", "main")
	strategy := []drover.Strategy{drover.StrategyMerge, drover.StrategySquash, drover.StrategyRebase}[seed%3]
	s.Repo.CommitFile(".drover.toml", fmt.Sprintf("[task]\nworktree = true\nverify = '%s/check'\nstrategy = '%s'\n", s.Stage, strategy))
	s.exits(0, "run", "-s", "first", "Task first\n!run echo first >> app.txt; echo first > first\n!say Done.")
	s.exits(0, "run", "-s", "second", "--after", "first", "Task second\n!run sed -i s/first/second/ app.txt\n!say Done.")
	s.exits(0, "run", "-s", "sloppy", "Task sloppy\n!run touch sloppy\n!say Done.")
	s.theirs = []string{s.Repo.CommitFile("strict", "")}
	s.write("draft", "not yet committed\n")

	land := []string{"land", "--ready", "--no-wait"}
	if push {
		land, s.remote = append(land, "--push"), s.Repo.Remote("origin")
		s.remote.Run("config", "core.logAllRefUpdates", "true")
		s.colleague = s.remote.Clone("--branch=main")
	}
	s.setTraps("check")
	s.exits(0, land...)
	s.awaitFile(s.staged("halted"))
	daemon, _ := readProcess(s.daemon().PID)
	s.killDaemon()
	s.allEnd(promisedEnd, []process{daemon})
	assert.NoError(s, os.Remove(git))
	s.Repo.At(s.box.Bin).Write("git", prelude+haltingGit)
	s.afterDeath()
	return s
}

func (s *landingScene) setTraps(steps ...string) {
	for _, step := range steps {
		s.Repo.At(s.Stage).Write("traps/"+step, "")
	}
}

// setFuse halts the next daemon at its nth step in git or the check, or with 0 at none.
func (s *landingScene) setFuse(n int) {
	s.write(s.staged("fuse"), fmt.Sprintln(n))
	s.write(s.staged("steps"), "")
}

// live runs a daemon until it dies at a crash point, if one is given, or is killed at a halt.
// One that has done all that it can is killed too, and it then reports false.
func (s *landingScene) live(point string) (unfinished bool) {
	s.Helper()
	if s.kills > 200 {
		s.Fatal("the landing gets no further")
	}
	daemon := s.command("serve")
	if point != "" {
		daemon.Path, daemon.Env = assert.Must(os.Executable()), append(daemon.Env, proctest.Variable(), crashVariable+"="+point)
	}
	daemon.begin()
	ended, rests := make(chan struct{}), make(chan struct{})
	go func() { _ = daemon.Wait(); close(ended) }()
	ctx, cancel := context.WithCancel(s.Context())
	defer cancel()
	go awaitRest(ctx, s.client(), rests)
	s.eventually(patience, "the daemon dies, halts or rests", func() bool { return isClosed(ended) || isClosed(rests) || s.exists(s.staged("halted")) })
	daemon.cancel()
	if <-ended; daemon.ProcessState.ExitCode() != -1 {
		s.Fatalf("the daemon ended by itself: %s", daemon.stderr)
	}
	s.afterDeath(point)
	return !isClosed(rests)
}

func isClosed(c chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// awaitRest waits as `drover land` does, but starts no daemon.
func awaitRest(ctx context.Context, client *drover.Client, rests chan struct{}) {
	for left := landingTasks; len(left) > 0; {
		if task, err := client.WaitForTask(ctx, left[0]); err == nil && !task.State.InHand() {
			left = left[1:]
		} else if sleep.For(ctx, 20*time.Millisecond) != nil {
			return
		}
	}
	close(rests)
}

// afterDeath checks what the store calls landed, and has people commit. They always do so the first time
// that a daemon dies at a step, and otherwise only now and then, so that the landing can get past it.
func (s *landingScene) afterDeath(point ...string) {
	s.Helper()
	s.kills++
	halted, _ := os.ReadFile(s.staged("halted")) // There is none after a crash point.
	steps := strings.Split(strings.TrimSpace(string(halted)), "\n")
	var states []string
	for _, task := range s.storedTasks() {
		if task.State == drover.TaskLanded {
			s.Repo.Run("merge-base", "--is-ancestor", task.Landed, "main")
		}
		states = append(states, fmt.Sprint(task.State, task.Landing != nil && task.Landing.Move != nil))
	}
	step := fmt.Sprintf("%s%s %s", point, steps[0], states)
	if !s.met[step] || s.random.IntN(6) == 0 {
		s.commit(s.Repo)
	}
	if s.met[step] = true; s.colleague != nil && s.random.IntN(6) == 0 {
		s.colleague.Run("pull", "--quiet", "--ff-only")
		s.commit(s.colleague)
		s.colleague.Run("push", "--quiet")
	}
	for _, step := range steps {
		if step != "" {
			assert.NoError(s, os.RemoveAll(s.staged("traps/"+step)))
		}
	}
	assert.NoError(s, os.RemoveAll(s.staged("halted")))
}

func (s *landingScene) storedTasks() []taskrules.State {
	stored := assert.Must(store.Open(s.Context(), filepath.Join(s.home, "drover.db")))
	defer stored.Close()
	return assert.Must(stored.Tasks(s.Context(), time.Time{}))
}

// commit tries again while a git that is let finish has the index.
func (s *landingScene) commit(repo *gittest.Repo) {
	s.Helper()
	name := fmt.Sprint("theirs", len(s.theirs))
	repo.Write(name, name)
	for _, args := range [][]string{{"add", name}, {"commit", "--quiet", "-m", name, name}} {
		s.eventually(2*promisedEnd, "git lets a person "+args[0], func() bool { _, err := repo.Try(args...); return err == nil })
	}
	s.theirs = append(s.theirs, repo.Run("log", "-1", "--format=%H", "--", name))
}

func (s *landingScene) endsAsIfNeverKilled() {
	s.Helper()
	s.Logf("killed %d times, while people made %d commits", s.kills, len(s.theirs))
	s.setFuse(0)
	assert.NoError(s, errors.Join(os.RemoveAll(s.staged("traps")), os.RemoveAll(s.staged("halted"))))
	tasks := s.tasks()
	// A kill just as the repair is handed over leaves its fate unknown, which is then the person's to decide.
	if sloppy := tasks["sloppy"]; sloppy.State != drover.TaskRed && s.message(0, "show", string(sloppy.Message)).Outcome != drover.OutcomeUnknown {
		s.Errorf("the task that fails the check is %+v", sloppy)
	}
	for _, name := range landingTasks[:2] {
		if task := tasks[name]; task.State != drover.TaskLanded {
			s.Fatalf("a good task is %+v", task)
		}
		assert.Equal(s, tasks[name].Landed, s.landingsOf(name))
		assert.Equal(s, 1, len(s.session("status", name).Messages))
	}
	assert.Equal(s, []string{"one\nsecond\n", "first\n", "not yet committed\n", "?? draft"},
		[]string{s.read("app.txt"), s.read("first"), s.read("draft"), s.Repo.Run("status", "--porcelain")})

	tips, kept := s.Repo.Run("reflog", "--format=%H", "main"), s.Repo.Run("rev-list", "main")
	if s.remote != nil {
		tips, kept = tips+"\n"+s.remote.Run("reflog", "--format=%H", "main"), kept+s.remote.Run("rev-list", "main")
		s.remote.Run("merge-base", "--is-ancestor", tasks["second"].Landed, "main")
	}
	assert.Contains(s, kept, s.theirs...)
	allowed := s.read(s.staged("passed")) + s.Repo.Run("rev-list", s.theirs[0])
	for tip := range strings.FieldsSeq(tips) {
		if !slices.Contains(s.theirs, tip) && !strings.Contains(allowed, tip) {
			s.Errorf("main was at %s, which never passed the check", tip)
		}
	}

	assert.Must(s.client().DiscardTask(s.Context(), "sloppy"))
	var left []string
	defer func() { assert.Equal(s, nil, left) }()
	s.eventually(2*promisedEnd, "nothing is left", func() bool { left = s.leftovers(); return left == nil })
	s.LeftNothingBut()
}

// landingsOf returns the commits that brought a task to main. With a merge, its own commit has its subject too.
func (s *landingScene) landingsOf(name string) string {
	if marked := s.Repo.Run("log", "--format=%H", "--grep=^Drover-Task: "+name, "main"); marked != "" {
		return marked
	}
	return s.Repo.Run("log", "--format=%H", "--grep=^Task "+name, "main")
}

func (s *landingScene) leftovers() (paths []string) {
	for _, pattern := range []string{
		s.home + "/checks/*", s.home + "/checkouts/*", s.home + "/worktrees/*", s.home + "/tasks/*", s.box.Tmp + "/drover-git-*",
		s.path(".git/drover-merge"), s.path(".git/MERGE_*"),
	} {
		paths = append(paths, assert.Must(filepath.Glob(pattern))...)
	}
	_ = filepath.WalkDir(s.path(".git"), func(path string, _ fs.DirEntry, _ error) error {
		if strings.HasSuffix(path, ".lock") {
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}

func TestALandingOutlivesADaemonKilledAroundEachCommit(t *testing.T) {
	forEachLanding(t, false, func(s *landingScene) {
		points := crashPoints(taskStep)
		for s.live(points[0]) {
			slices.Reverse(points)
		}
	})
}

func TestALandingOutlivesADaemonKilledInGitAndInTheCheck(t *testing.T) {
	forEachLanding(t, true, func(s *landingScene) {
		verbs := []string{"commit-tree", "merge", "update-ref"}
		if s.remote != nil {
			verbs = append(verbs, "fetch", "push")
		}
		for _, verb := range verbs {
			s.setTraps("before "+verb, "after "+verb)
		}
		// The fuse grows, since a round that is cut off begins again.
		for s.setFuse(1 + s.random.IntN(100)); s.live(""); {
			s.setFuse(1 + s.random.IntN(100*s.kills))
		}
		for _, verb := range verbs {
			assert.Contains(s, fmt.Sprint(s.met), "]before "+verb+" ", "]after "+verb+" ")
		}
	})
}
