package engine_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func TestAnIDIsDeliveredOnce(t *testing.T) {
	withRig(t, "", func(r *rig) {
		var senders sync.WaitGroup
		for range 10 {
			senders.Go(func() {
				if _, err := r.trySend("", "one"); err != nil {
					r.Error(err)
				}
			})
		}
		senders.Wait()
		first := r.message("one")
		r.answer(first.Session)
		assert.Equal(r, drover.OutcomeCompleted, r.send("", "one").Outcome)

		for _, change := range []func(*drover.Request){
			func(q *drover.Request) { q.Prompt = "other" },
			func(q *drover.Request) { q.Session = "other" },
			func(q *drover.Request) { q.Attachments = []drover.Attachment{{Name: "f", Data: []byte("x")}} },
		} {
			reused, err := r.trySend("", "one", change)
			assert.Equal(r, drover.ProblemConflict, problemCode(err))
			assert.Equal(r, drover.DispositionError, reused.Disposition)
			assert.Equal(r, drover.AdmissionIDReused, reused.AdmissionReason)
		}
		assert.Equal(r, drover.OutcomeCompleted, r.message("one").Outcome)
		r.delivered("one")
	})
}

func TestEveryDispositionButRunLogsOneLine(t *testing.T) {
	withRig(t, "", func(r *rig) {
		r.send("s", "run")
		r.send("s", "queued")
		ignored := r.send("s", "ignore", func(q *drover.Request) { q.IfBusy = drover.IfBusyDrop })
		blocked := r.send("new", "blocked", func(q *drover.Request) { q.Prompt = " " })
		failed, _ := r.trySend("s", "run", func(q *drover.Request) { q.Prompt = "other" })

		var got []string
		for _, match := range regexp.MustCompile(`level=(\w+) msg=admission .* disposition=(\w+)`).FindAllStringSubmatch(r.log.String(), -1) {
			got = append(got, match[1]+" "+match[2])
		}
		assert.Equal(r, []string{"INFO queued", "INFO ignore", "INFO blocked", "WARN error"}, got)
		for _, message := range []drover.Message{ignored, blocked, failed} {
			assert.Equal(r, drover.DiscardAdmissionRejected, message.DiscardReason)
		}
		released, err := r.Wait(r.Context(), "ignore")
		r.settle(err)
		assert.Equal(r, drover.OutcomeNotAdmitted, released.Outcome)

		// A refusal opens no session and starts no process.
		_, err = r.Session(r.Context(), "new")
		assert.Equal(r, drover.ProblemNotFound, problemCode(err))
		assert.Equal(r, true, r.agent("new") == nil)
	})
}

func TestConcurrentSendsShareACommit(t *testing.T) {
	withRig(t, "", func(r *rig) {
		r.send("s", "first")
		gate, before := make(chan struct{}), r.store.commits.Load()
		r.store.gate.Store(&gate)
		var senders sync.WaitGroup
		for i := range 50 {
			senders.Go(func() {
				if _, err := r.trySend("s", fmt.Sprint("m", i)); err != nil {
					r.Error(err)
				}
			})
		}
		synctest.Wait()
		close(gate)
		senders.Wait()
		if commits := r.store.commits.Load() - before; commits > 2 {
			r.Errorf("50 sends took %d commits", commits)
		}
	})
}

func TestNothingIsPerformedBeforeItsCommit(t *testing.T) {
	withRig(t, "", func(r *rig) {
		r.send("s", "first")
		r.answer("s")
		r.delivered("first")

		gate, acknowledged := make(chan struct{}), make(chan error, 1)
		r.store.gate.Store(&gate)
		go func() {
			_, err := r.trySend("s", "second")
			acknowledged <- err
		}()
		synctest.Wait()
		r.delivered()
		assert.Equal(r, 0, len(acknowledged))
		close(gate)
		r.settle(<-acknowledged)
		r.delivered("second")
	})
}

func TestASessionKeepsItsAgentAndFolder(t *testing.T) {
	withRig(t, "", func(r *rig) {
		link := filepath.Join(r.TempDir(), "link")
		r.settle(os.Symlink(r.dir, link))
		r.send("s", "first")
		r.send("s", "same-folder", func(q *drover.Request) { q.Dir = link })
		r.send("s", "typed-elsewhere", func(q *drover.Request) { q.Caller.Dir = "/" })

		_, err := r.trySend("s", "other-folder", func(q *drover.Request) { q.Dir = "/" })
		assert.Equal(r, drover.ProblemConflict, problemCode(err))
		_, err = r.trySend("s", "other-agent", onAgent("b"))
		assert.Equal(r, drover.ProblemConflict, problemCode(err))
	})
}

func TestTheCallersEnvironmentLastsOnlyWhileThereIsWork(t *testing.T) {
	withRig(t, "", func(r *rig) {
		filesWithSecret := func() (names []string) {
			r.settle(filepath.WalkDir(r.dir, func(path string, entry fs.DirEntry, err error) error {
				if data, _ := os.ReadFile(path); strings.Contains(string(data), "hunter2") {
					info, _ := entry.Info()
					names = append(names, filepath.Base(filepath.Dir(path))+" "+info.Mode().String())
				}
				return err
			}))
			return names
		}
		r.send("s", "one", onAgent("b"), func(q *drover.Request) { q.Caller.Env = []string{"WHO=hunter2", "SETTING=inherited"} })
		r.fail("s", "529 Overloaded")
		r.crash()
		r.after(firstBackoff)
		assert.Equal(r, "hunter2", r.agent("s").launch.Process.Getenv("WHO"))
		assert.Equal(r, "configured", r.agent("s").launch.Process.Getenv("SETTING"))
		assert.Equal(r, []string{"env -rw-------"}, filesWithSecret())

		r.answer("s")
		assert.Equal(r, []string(nil), filesWithSecret())
		assert.Equal(r, false, strings.Contains(r.log.String(), "hunter2"))

		r.send("other", "two")
		assert.Equal(r, "daemon", r.agent("other").launch.Process.Getenv("WHO"))
	})
}

func TestABadConfigStopsSendingButNotRunningWork(t *testing.T) {
	withRig(t, `continue.first_delay = "1s"`, func(r *rig) {
		r.send("s", "one")
		r.configure(`continue.first_dely = "1h"`)
		_, err := r.trySend("s", "two")
		assert.Equal(r, drover.ProblemInvalidConfig, problemCode(err))

		r.emit("s", agent.Receipt{})
		r.crash()
		r.after(firstBackoff / 5)
		r.delivered("one", "continue s")
	})
}

func TestRetry(t *testing.T) {
	withRig(t, "", func(r *rig) {
		r.send("s", "one")
		r.send("s", "two")
		_, err := r.Retry(r.Context(), "one", "", nil)
		assert.Equal(r, drover.ProblemConflict, problemCode(err))
		r.fail("s", "API Error: 400 bad request")

		retry, err := r.Retry(r.Context(), "one", "", nil)
		r.settle(err)
		again, err := r.Retry(r.Context(), "one", "", nil)
		r.settle(err)
		assert.Equal(r, retry.ID, again.ID)
		assert.Equal(r, drover.MessageID("one"), retry.RetryOf)
		r.answer("s")
		r.delivered("one", "one", "two")

		followed, err := r.Wait(r.Context(), "one")
		r.settle(err)
		assert.Equal(r, retry.ID, followed.ID)
		assert.Equal(r, drover.OutcomeCompleted, followed.Outcome)
		assert.Equal(r, drover.OutcomeFailed, r.message("one").Outcome)
	})
}

func TestIDsMayBeShortened(t *testing.T) {
	withRig(t, "", func(r *rig) {
		for _, id := range []string{"jobs", "jobsaaaaaaaa", "jobsbbbbbbbb", "jobsbbcccccc"} {
			r.send("s", id)
		}
		assert.Equal(r, drover.MessageID("jobs"), r.message("jobs").ID)
		assert.Equal(r, drover.MessageID("jobsaaaaaaaa"), r.message("jobsa").ID)
		_, err := r.Message(r.Context(), "jobsb")
		assert.Equal(r, drover.ProblemConflict, problemCode(err))
		_, err = r.Message(r.Context(), "jobsc")
		assert.Equal(r, drover.ProblemNotFound, problemCode(err))
	})
}

func TestCancelFollowsARetry(t *testing.T) {
	withRig(t, "", func(r *rig) {
		r.send("s", "one")
		r.fail("s", "API Error: 400 bad request")
		retry, err := r.Retry(r.Context(), "one", "", nil)
		r.settle(err)
		cancelled, err := r.Cancel(r.Context(), "one")
		r.settle(err)
		assert.Equal(r, []any{retry.ID, drover.OutcomeStopped}, []any{cancelled.ID, cancelled.Outcome})
	})
}

func TestAWarmAgentIsReplacedOnlyForANewEnvironment(t *testing.T) {
	withRig(t, "", func(r *rig) {
		var agents []*fakeConn
		for i, env := range [][]string{{"V=one", "SHLVL=1"}, {"SHLVL=2", "V=one"}, {"V=two"}} {
			r.send("s", fmt.Sprint("m", i), func(q *drover.Request) { q.Caller.Env = env })
			r.answer("s")
			agents = append(agents, r.agent("s"))
		}
		assert.Equal(r, true, agents[0] == agents[1])
		assert.Equal(r, "two", agents[2].launch.Process.Getenv("V"))
	})
}

func TestSecretsThatAnAgentLetsSlipAreMasked(t *testing.T) {
	withRig(t, "", func(r *rig) {
		const key = "sk-hunter2-hunter2"
		r.send("s", "m", func(q *drover.Request) { q.Caller.Env = []string{"API_KEY=" + key} })
		call := drover.ToolCall{ID: "t", Summary: "curl -u " + key}
		r.emit("s", agent.Receipt{}, agent.ToolStarted{Call: call}, agent.ToolEnded{Call: call, Output: key}, agent.Notice{Text: key})
		r.fail("s", "529 overloaded for "+key)
		r.agent("s").Finish(agent.Exited{Detail: key})
		synctest.Wait()

		stored, err := os.ReadFile(filepath.Join(r.dir, "drover.db-wal"))
		r.settle(err)
		assert.Equal(r, false, strings.Contains(string(stored)+r.log.String(), key))
		assert.Equal(r, "529 overloaded for [$API_KEY]", r.message("m").Failure.Detail)
	})
}

func TestARetryThatBringsNoEnvironmentHasThatOfTheFailedMessage(t *testing.T) {
	withRig(t, "", func(r *rig) {
		r.send("s", "one", func(q *drover.Request) { q.Caller.Env = []string{"WHO=person"} })
		r.fail("s", "API Error: 400 bad request")
		r.crash()
		_, err := r.Retry(r.Context(), "one", "", nil)
		r.settle(err)
		assert.Equal(r, "person", r.agent("s").launch.Process.Getenv("WHO"))
	})
}
