package git_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/git"
	"github.com/drover-sh/drover/internal/sys/git/gittest"
	"github.com/drover-sh/drover/internal/sys/testtool"
)

const poem = "one\ntwo\nthree\nfour\nfive\nsix\nseven\neight\nnine\n"

// withEachGit runs a test with the oldest git and the newest, in a repository that has poem.txt.
func withEachGit(t *testing.T, test func(t *testing.T, dir *gittest.Repo, repo *git.Repo)) {
	t.Parallel()
	for _, version := range []string{gittest.Oldest, gittest.Newest} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			dir := gittest.New(t)
			dir.CommitFile("poem.txt", poem)
			with := dir.At(dir.Dir)
			pathFirst(with, filepath.Dir(gittest.Program(t, version)))
			test(t, dir, open(t, with))
		})
	}
}

// edit commits a change of one word in a file.
func edit(dir *gittest.Repo, file, old, word string) string {
	dir.Write(file, strings.Replace(dir.Read(file), old, word, 1))
	return dir.Commit("Say " + word)
}

// task does some work on a branch that starts at from, and returns to main.
func task(dir *gittest.Repo, from string, work func()) git.Span {
	dir.Run("switch", "--quiet", "--force-create", "task", from)
	span := git.Span{From: dir.Head()}
	work()
	span.To = dir.Head()
	dir.Run("switch", "--quiet", "main")
	return span
}

func land(t *testing.T, repo *git.Repo, tip string, span git.Span, strategy drover.Strategy) string {
	t.Helper()
	commit, conflicts, err := repo.Land(t.Context(), tip, git.Landing{Span: span, Strategy: strategy, Message: "Land it"})
	assert.NoError(t, err)
	assert.Equal(t, "", strings.Join(conflicts, " "))
	return commit
}

func TestLandInEachForm(t *testing.T) {
	withEachGit(t, func(t *testing.T, dir *gittest.Repo, repo *git.Repo) {
		span := task(dir, "main", func() {
			edit(dir, "poem.txt", "one", "ONE")
			dir.Write("new/file", "new\n")
			dir.Run("add", ".")
			dir.Run("commit", "--quiet", "--author=Other <other@example.com>", "--date=@1000000000 +0200", "--message=Add\n\nIn full.")
		})
		assert.Equal(t, span.To, land(t, repo, "main", span, drover.StrategyRebase))
		dir.Run("mv", "poem.txt", "moved.txt")
		tip := edit(dir, "moved.txt", "nine", "NINE")
		dir.Write("moved.txt", "uncommitted\n")
		before, gitFiles := picture(dir), func() []string { names, _ := filepath.Glob(dir.Dir + "/.git/*"); return names }
		filesBefore := gitFiles()

		squashed := land(t, repo, tip, span, drover.StrategySquash)
		assert.Equal(t, tip+" Land it", dir.Run("log", "-1", "--format=%P %s", squashed))
		assert.Equal(t, strings.NewReplacer("one", "ONE", "nine", "NINE").Replace(poem)+"new", dir.Run("show", squashed+":moved.txt", squashed+":new/file"))
		tree := dir.Run("rev-parse", squashed+"^{tree}")
		assert.Equal(t, tip+" "+span.To+" "+tree, dir.Run("log", "-1", "--format=%P %T", land(t, repo, tip, span, drover.StrategyMerge)))
		rebased, told := land(t, repo, tip, span, drover.StrategyRebase), "--format=%an %ae %ai %B"
		assert.Equal(t, dir.Run("log", told, span.From+".."+span.To), dir.Run("log", told, tip+".."+rebased))
		assert.Equal(t, tip+"\n"+tree, dir.Run("rev-parse", rebased+"~2", rebased+"^{tree}"))

		assert.Equal(t, squashed, land(t, repo, squashed, span, drover.StrategyMerge))
		reverted := land(t, repo, squashed, git.Span{From: span.To, To: span.From}, drover.StrategyRebase)
		assert.Equal(t, "", dir.Run("diff", tip, reverted))
		assert.Equal(t, before, picture(dir))
		assert.Equal(t, filesBefore, gitFiles())
	})
}

func TestLandMergesFromTheSpansStart(t *testing.T) {
	withEachGit(t, func(t *testing.T, dir *gittest.Repo, repo *git.Repo) {
		first := task(dir, "main", func() { edit(dir, "poem.txt", "one", "uno") })
		second := task(dir, first.To, func() { edit(dir, "poem.txt", "uno", "eins") })
		tip := land(t, repo, edit(dir, "poem.txt", "nine", "NINE"), first, drover.StrategySquash)
		tip = land(t, repo, tip, second, drover.StrategySquash)
		assert.Equal(t, strings.NewReplacer("one", "eins", "nine", "NINE").Replace(poem), dir.Run("show", tip+":poem.txt")+"\n")

		commit, conflicts, err := repo.Land(t.Context(), tip, git.Landing{Span: first})
		assert.NoError(t, err)
		assert.Equal(t, []string{"", "poem.txt"}, append([]string{commit}, conflicts...))
		_, _, err = repo.Land(t.Context(), strings.Repeat("1", 40), git.Landing{Span: first})
		fails(t, err, git.ErrUnknown)
	})
}

func TestARebaseThatCannotBeReplayedIsSquashed(t *testing.T) {
	withEachGit(t, func(t *testing.T, dir *gittest.Repo, repo *git.Repo) {
		detour := task(dir, "main", func() {
			edit(dir, "poem.txt", "nine", "neun")
			edit(dir, "poem.txt", "neun", "nine")
			edit(dir, "poem.txt", "one", "ONE")
		})
		merging := task(dir, "main", func() {
			dir.CommitFile("b.txt", "b\n")
			dir.Run("merge", "--quiet", "--no-edit", detour.To)
		})
		tip := edit(dir, "poem.txt", "nine", "NINE")
		for _, span := range []git.Span{detour, merging} {
			assert.Equal(t, tip+" Land it", dir.Run("log", "-1", "--format=%P %s", land(t, repo, tip, span, drover.StrategyRebase)))
		}
	})
}

func TestLandHonoursTheTargetsMergeAttributes(t *testing.T) {
	withEachGit(t, func(t *testing.T, dir *gittest.Repo, repo *git.Repo) {
		dir.Run("config", "merge.keep.driver", "true")
		dir.Write("docs/.gitattributes", "news merge=union\nlock merge=keep filter=broken\n")
		write := func(content string) string {
			dir.Write("docs/lock", content)
			return dir.CommitFile("docs/news", content)
		}
		write("")
		span := task(dir, "main", func() { write("theirs\n") })
		tip := write("ours\n")
		dir.Run("switch", "--quiet", "--detach", "main~2")
		dir.Run("config", "filter.broken.required", "true")
		commit := land(t, repo, tip, span, drover.StrategySquash)
		assert.Equal(t, "ours\ntheirs\nours", dir.Run("show", commit+":docs/news", commit+":docs/lock"))
	})
}

func TestLandedCommitsAreSignedAsThePersonsAre(t *testing.T) {
	t.Parallel()
	dir, repo := start(t)
	span := task(dir, "main", func() { dir.CommitFile("b.txt", "b\n") })
	// The sandbox hides this folder.
	keys := dir.At(filepath.Join(strings.TrimPrefix(dir.Env[0], "HOME="), ".ssh"))
	assert.NoError(t, os.Mkdir(keys.Dir, 0o700))
	for name, passphrase := range map[string]string{"open": "", "locked": "made-up-phrase"} {
		assert.NoError(t, exec.Command(testtool.Need(t, "ssh-keygen"), "-q", "-t", "ed25519", "-N", passphrase, "-f", filepath.Join(keys.Dir, name)).Run())
	}
	keys.Write("signers", "test@example.com "+keys.Read("open.pub"))
	for name, value := range map[string]string{
		"commit.gpgSign": "yes", "gpg.format": "ssh", "user.signingKey": keys.Dir + "/open", "gpg.ssh.allowedSignersFile": keys.Dir + "/signers",
	} {
		dir.Run("config", "--global", name, value)
	}
	for _, strategy := range []drover.Strategy{drover.StrategySquash, drover.StrategyMerge, drover.StrategyRebase} {
		assert.Equal(t, "G", dir.Run("log", "-1", "--format=%G?", land(t, repo, "main", span, strategy)))
	}

	dir.Run("config", "user.signingKey", keys.Dir+"/locked")
	_, _, err := repo.Land(t.Context(), "main", git.Landing{Span: span})
	fails(t, err, nil, "could not be signed", "passphrase")
	commit, _, err := repo.Land(t.Context(), "main", git.Landing{Span: span, Trial: true})
	assert.NoError(t, err)
	assert.Equal(t, "N", dir.Run("log", "-1", "--format=%G?", commit))
}

func TestHasLanded(t *testing.T) {
	withEachGit(t, func(t *testing.T, dir *gittest.Repo, repo *git.Repo) {
		span := task(dir, "main", func() {
			edit(dir, "poem.txt", "one", "ONE")
			dir.CommitFile("new.txt", "new\n")
		})
		do := func(args ...string) string {
			dir.Run(args...)
			return dir.Head()
		}
		other := func() { edit(dir, "poem.txt", "nine", "NINE") }
		squash := func() string {
			dir.Run("merge", "--quiet", "--squash", "task")
			return dir.Commit("By hand")
		}
		// Each returns the commit at which the work arrived.
		for name, history := range map[string]func() string{
			"nothing":      func() string { other(); return "" },
			"fast-forward": func() string { defer other(); return do("merge", "task") },
			"merge":        func() string { other(); return do("merge", "--no-edit", "task") },
			"picked":       func() string { other(); return do("cherry-pick", "task~", "task") },
			"half picked":  func() string { other(); do("cherry-pick", "task~"); return "" },
			"merged in name only": func() string {
				other()
				do("merge", "--no-edit", "--strategy=ours", "task")
				return ""
			},
			"merged with a conflict": func() string {
				edit(dir, "poem.txt", "one", "uno")
				_, _ = dir.Try("merge", "task")
				return dir.CommitFile("poem.txt", strings.Replace(poem, "one", "UNO", 1))
			},
			"squashed and edited": func() string {
				other()
				commit := squash()
				edit(dir, "poem.txt", "ONE", "1")
				edit(dir, "new.txt", "new", "newer")
				return commit
			},
			"squashed after a rename": func() string {
				do("cherry-pick", "task")
				dir.Run("mv", "poem.txt", "moved.txt")
				dir.Commit("Move")
				return squash()
			},
			"other work on the same lines": func() string {
				edit(dir, "poem.txt", "one", "uno")
				dir.CommitFile("new.txt", "other\n")
				return ""
			},
			"other work that a driver would keep": func() string {
				dir.Run("config", "merge.keep.driver", "true")
				dir.Write(".gitattributes", "* merge=keep\n")
				do("cherry-pick", "task")
				edit(dir, "poem.txt", "one", "uno")
				return ""
			},
			"reverted": func() string { do("merge", "task"); do("revert", "--no-edit", "task", "task~"); return "" },
			"reverted and edited": func() string {
				do("revert", "--no-edit", squash())
				dir.Write("new.txt", "other\n")
				edit(dir, "poem.txt", "one", "uno")
				return ""
			},
			"reverted and landed again": func() string { do("revert", "--no-edit", squash()); return squash() },
		} {
			dir.Run("reset", "--quiet", "--hard", span.From)
			want := history()
			got, err := repo.HasLanded(t.Context(), "main", span)
			if err != nil || got != want {
				t.Errorf("%s: got %q and %v, want %q", name, got, err, want)
			}
		}
		got, err := repo.HasLanded(t.Context(), "main", git.Span{From: span.From, To: span.From})
		assert.NoError(t, err)
		assert.Equal(t, "", got)
	})
}
