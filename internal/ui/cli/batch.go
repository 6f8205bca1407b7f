package cli

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/rules/admission"
	"github.com/drover-sh/drover/internal/sys/confine"
	"github.com/drover-sh/drover/internal/sys/git"
	"github.com/drover-sh/drover/internal/sys/home"
	"github.com/drover-sh/drover/internal/ui/cli/taskfile"
)

// A batch is what one command sends. Its tasks and requests are in the order of the files.
type batch struct {
	tasks    []taskfile.Task
	requests []drover.Request
	// order has their indexes in the order of sending.
	order []int
}

// planBatch returns the requests that files make. If any has front matter, it first checks all that it can.
func (a *app) planBatch(ctx context.Context, client *drover.Client, flags *requestFlags, files []taskfile.File) (b batch, err error) {
	if b.tasks, b.order, err = taskfile.Arrange(files); err != nil {
		return b, usageError("%w", err)
	}
	b.requests = make([]drover.Request, len(files))
	if !slices.ContainsFunc(files, func(file taskfile.File) bool { return file.HasFrontMatter }) {
		for i, file := range files {
			if b.requests[i], err = flags.requestOf(file); err != nil {
				return b, usageError("%w", err)
			}
		}
		return b, nil
	}
	here, err := a.localCheck(ctx, client)
	if err != nil {
		return b, err
	}
	for _, i := range b.order {
		task := b.tasks[i]
		b.requests[i], err = flags.checkedRequestOf(task.File, func(request drover.Request) error {
			return cmp.Or(checkRequest(request), here(request))
		})
		if err != nil {
			return b, usageError("%w", err)
		}
		if err := a.settle(ctx, client, b, i); err != nil {
			return b, err
		}
	}
	return b, nil
}

// checkRequest applies those of the daemon's rules that need nothing but the request.
func checkRequest(request drover.Request) error {
	request.ID, request.Caller = cmp.Or(request.ID, drover.NewMessageID()), &drover.Caller{}
	if _, fault := admission.CheckContent(request.Prompt, request.Attachments); fault.Kind != "" {
		return problem.Rejected(fault)
	}
	return problem.WithRequest(request)
}

// localCheck returns a check of what a request names on this machine. It passes everything if the work may run on another.
func (a *app) localCheck(ctx context.Context, client *drover.Client) (func(drover.Request) error, error) {
	daemon, err := client.Daemon(ctx)
	h, homeErr := home.Find()
	if err != nil || homeErr != nil || daemon.Host != "" || remoteURL() != "" {
		return func(drover.Request) error { return nil }, err
	}
	cfg, err := config.NewFile(h.Config).Load()
	if err != nil {
		return nil, usageError("%w", problem.Config(err))
	}
	sound := map[[2]string]bool{}
	return func(request drover.Request) error {
		if _, err := cfg.Policies.Get(request.Policy); err != nil {
			return err
		}
		if _, err := cfg.Agent(request.Agent); request.Agent != "" && err != nil {
			return err
		}
		// A session that exists already has its folder.
		place := [2]string{folderOf(request), cmp.Or(request.Base, "HEAD")}
		switch {
		case request.Repo != "" || request.Session != "" || sound[place]:
			return nil
		case !isFolder(place[0]):
			return fmt.Errorf("%s is not a folder; check the path", place[0])
		case !request.Worktree:
			return nil
		}
		repo, err := git.Open(ctx, place[0], os.Environ(), confine.New(h, cfg, request.Sandbox))
		if err == nil {
			_, err = repo.Resolve(ctx, place[1])
		}
		sound[place] = err == nil
		return err
	}, nil
}

// settle gives a request its session, the tasks that it comes after and its id. Those tasks are settled already.
func (a *app) settle(ctx context.Context, client *drover.Client, b batch, i int) error {
	task, request := b.tasks[i], &b.requests[i]
	if task.Name == "" {
		return nil
	}
	refuse := func(line int, format string, args ...any) error {
		return usageError("%w", task.Errorf(line, format, args...))
	}
	if len(task.Find(taskfile.NameKey)) > 0 && len(task.Find("session")) > 0 {
		return refuse(task.LineOf(taskfile.NameKey), "name opens a new session, and session continues one; keep one of the two")
	}
	opens := request.Session == ""
	request.Session, request.Worktree = cmp.Or(request.Session, task.Name), !request.NoWorktree
	for _, link := range task.After {
		name, isTask := link.Name, false
		if link.File != taskfile.Outside {
			name, isTask = b.requests[link.File].Session, b.requests[link.File].Worktree
		} else if session, found, err := findSession(ctx, client, name); err != nil {
			return err
		} else if isTask = session.Worktree != nil; !found {
			return refuse(link.Line, "%.80q is neither a file of this command nor a task%s", name, cmp.Or(config.DidYouMean(name, b.namesBut(i)), "; send its file too, or check the name"))
		}
		switch {
		case name == request.Session || slices.Contains(request.AfterTasks, name):
			continue // Within one session, the order of sending is enough.
		case !isTask:
			return refuse(link.Line, "%s has no worktree, so it is not a task; give it one, or use --after with its message's id", name)
		case request.IfBusy == drover.IfBusyInterrupt:
			return refuse(link.Line, "a message that interrupts cannot wait for a task; leave out after or if_busy")
		}
		request.AfterTasks = append(request.AfterTasks, name)
	}

	repeat, err := identify(ctx, client, task.Name, request)
	if err != nil {
		return err
	}
	for j, other := range b.requests {
		if j != i && other.ID == request.ID {
			return refuse(task.LineOf("id"), "%s has the id %s too; give each its own, or leave it out", b.tasks[j].Path, request.ID)
		}
	}
	if repeat {
		a.screen.note(fmt.Sprintf("%s was sent before, and is not done again.", task.Path))
		return nil
	}
	_, taken, err := findSession(ctx, client, request.Session)
	if taken && opens {
		return refuse(task.LineOf(taskfile.NameKey), "there is already a session %s, which was sent with another prompt, folder or terms; "+
			"give this task another name with `name:`, or ask that one for changes with `drover send -s %[1]s \"...\"`", task.Name)
	}
	return err
}

func (b batch) namesBut(i int) (names []string) {
	for j, task := range b.tasks {
		if j != i {
			names = append(names, task.OwnName())
		}
	}
	return names
}

func findSession(ctx context.Context, client *drover.Client, name string) (_ drover.Session, found bool, err error) {
	if problem.WithName("session", name) != nil {
		return drover.Session{}, false, nil
	}
	session, err := client.Session(ctx, name)
	if problem.Is(err, drover.ProblemNotFound) {
		return session, false, nil
	}
	return session, err == nil, err
}

// identify gives a request an id that follows from all that it says, unless it has one, and reports
// whether it was sent before. An id that was turned away is passed over, since its work was never done.
func identify(ctx context.Context, client *drover.Client, name string, request *drover.Request) (repeat bool, err error) {
	chosen, derived := request.ID != "", fmt.Sprintf("%s-%.5x", name, fingerprint(*request))
	for try := 1; ; try++ {
		if !chosen {
			request.ID = drover.MessageID(fmt.Sprintf("%s-%d", derived, try))
		}
		message, err := client.Message(ctx, request.ID)
		if problem.Is(err, drover.ProblemNotFound) {
			return false, nil
		} else if err != nil || chosen || message.Disposition.Admitted() || message.RetriedAs != "" {
			return err == nil, err
		}
	}
}

// fingerprint leaves out what differs between two runs of one command, or between run and send.
func fingerprint(request drover.Request) [sha256.Size]byte {
	if request.Repo == "" {
		request.Dir = folderOf(request)
	}
	request.Deadline, request.IfBusy = time.Time{}, ""
	data, _ := json.Marshal(request) // It is sent as JSON too.
	return sha256.Sum256(data)
}

// folderOf returns the real path of the folder that a new session would work from.
func folderOf(request drover.Request) string {
	dir, _ := filepath.Abs(request.Dir) // If the current folder is gone, the daemon says so.
	return home.Resolve(dir)
}
