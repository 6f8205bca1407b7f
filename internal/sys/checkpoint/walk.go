package checkpoint

import (
	"context"
	"errors"
	"hash/fnv"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/drover-sh/drover/internal/policy/holdback"
	"github.com/drover-sh/drover/internal/sys/git/gitfile"
	"github.com/drover-sh/drover/internal/sys/git/gitroot"
	"github.com/drover-sh/drover/internal/sys/pathutil"
)

// A rank orders what competes for the room in a checkpoint.
type rank int

const (
	// rankGit is a git folder but for its objects.
	rankGit rank = iota
	// rankOwn is the session's folder, and rankRest the rest of its checkout.
	rankOwn
	rankRest
	rankObjects
	rankIgnored
	ranks
)

// ignoredShare is the part of the caps that ignored files may use: a tenth.
const ignoredShare = 10

// A walk lists a folder without reading its files. It goes rank by rank and level
// by level, so that a cap cuts off what matters least.
type walk struct {
	disk disk
	snapshot
	Subject
	// state is drover's own folder, which no checkpoint holds.
	state string
	began time.Time
	// known is what the snapshot will be compared with. A folder that was read then is
	// read now, or a loss in it would not show.
	known snapshot
	// room is how many more entries there may be, and ignoredRoom how many ignored ones.
	// Known folders have knownRoom besides, so that new files cannot crowd them out.
	room, ignoredRoom, knownRoom int
	queues                       [ranks][]visit
	// files has the paths of each rank.
	files [ranks][]string
}

// A visit is a folder to list, with what it inherits.
type visit struct {
	path string
	rank rank
	// inGit is set in a git folder, and ignored where a pattern has excluded all that is not tracked.
	inGit, ignored bool
	patterns       gitfile.Ignore
	tracked        *tracked
}

// tracked is the index of one checkout, which is read only once it matters.
type tracked struct {
	top     string
	load    func() gitfile.Index
	files   gitfile.Index
	folders map[string]bool
}

func (t *tracked) has(path string) bool {
	if t == nil {
		return false
	}
	if t.folders == nil {
		t.files = t.load()
		t.folders = t.files.Folders()
	}
	name := strings.TrimPrefix(path[len(t.top):], "/")
	return t.files[name] != nil || t.folders[name]
}

func (w *walk) run(ctx context.Context) error {
	for i, path := range w.roots {
		if root := w.disk[path]; root != nil {
			info, err := root.Stat(".")
			if err != nil {
				return err
			}
			w.enqueue(visit{path: path, inGit: i > 0}, w.describe(info))
		}
	}
	for {
		next := slices.IndexFunc(w.queues[:], func(queue []visit) bool { return len(queue) > 0 })
		if err := ctx.Err(); err != nil || next < 0 {
			return err
		}
		batch := w.queues[next][:min(len(w.queues[next]), batchFolders)]
		w.queues[next] = w.queues[next][len(batch):]
		if err := w.listAll(ctx, batch); err != nil {
			return err
		}
	}
}

// Up to batchFolders are read side by side, but for those that have batchEntries or more.
const batchFolders, batchEntries = 128, 1000

func (w *walk) listAll(ctx context.Context, batch []visit) error {
	ahead, wanted := make([]chan []fs.FileInfo, len(batch)), make([]bool, len(batch))
	for i, v := range batch {
		ahead[i], wanted[i] = make(chan []fs.FileInfo, 1), w.roomFor(v) >= batchEntries
	}
	var readers sync.WaitGroup
	defer readers.Wait()
	readers.Go(func() {
		_ = inParallel(ctx, len(batch), func(i int) error { // Only ctx can fail it.
			defer close(ahead[i])
			if wanted[i] {
				// A failure comes again in its turn.
				if infos, err := w.readFolder(batch[i].path, batchEntries); err == nil && len(infos) < batchEntries {
					ahead[i] <- infos
				}
			}
			return nil
		})
	})
	for i, v := range batch {
		select {
		case infos := <-ahead[i]:
			if err := w.list(v, infos); err != nil {
				return err
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// enqueue notes a folder as unread until its turn comes.
func (w *walk) enqueue(v visit, e entry) {
	switch {
	case v.inGit && (v.rank == rankObjects || filepath.Base(v.path) == "objects"):
		v.rank = rankObjects
	case v.inGit:
		v.rank = rankGit
	case e.ignored:
		v.rank = rankIgnored
	case pathutil.Within(v.path, w.Dir) || pathutil.Within(w.Dir, v.path):
		v.rank = rankOwn
	default:
		v.rank = rankRest
	}
	e.kind = unread
	w.entries[v.path], w.queues[v.rank] = e, append(w.queues[v.rank], v)
}

func (w *walk) roomFor(v visit) int {
	room := w.room
	if v.rank == rankIgnored {
		room = min(room, w.ignoredRoom)
	}
	if w.wasRead(v.path) {
		room = max(room, w.knownRoom)
	}
	return room
}

// list reads the folder itself if infos is nil.
func (w *walk) list(v visit, infos []fs.FileInfo) (err error) {
	room := w.roomFor(v)
	if room <= 0 {
		return nil
	}
	if infos == nil {
		infos, err = w.readFolder(v.path, room+1)
	}
	switch {
	case outOfReach(err):
		return nil
	case err != nil:
		return err
	}
	has := func(name string) bool {
		return slices.ContainsFunc(infos, func(info fs.FileInfo) bool { return info.Name() == name })
	}
	self := w.entries[v.path]
	if slices.ContainsFunc(holdback.CacheMarks[:], has) && w.mayPassOver(v) {
		self.kind = cache
		w.entries[v.path] = self
		return nil
	}
	// A look that found too much has its price too, or many such would take long.
	spent := len(infos)
	if spent > room {
		spent /= 2
	}
	if w.room -= spent; v.rank == rankIgnored {
		w.ignoredRoom -= spent
	}
	if w.wasRead(v.path) {
		w.knownRoom -= spent
	}
	if len(infos) > room {
		return nil
	}
	self.kind = folder
	w.entries[v.path] = self

	if !v.inGit && has(".git") && gitroot.Is(v.path) {
		v = w.enterCheckout(v)
	}
	if !v.inGit && has(".gitignore") {
		v.patterns = v.patterns.With(v.path, w.disk.read(filepath.Join(v.path, ".gitignore")))
	}
	for _, info := range infos {
		w.add(v, info)
	}
	return nil
}

func (w *walk) wasRead(dir string) bool { return w.known.entries[dir].kind == folder }

// mayPassOver reports whether a folder that looks like a cache may be taken for one.
func (w *walk) mayPassOver(v visit) bool {
	return !v.inGit && !pathutil.Within(w.Dir, v.path) && !w.wasRead(v.path) && !v.tracked.has(v.path)
}

func (w *walk) readFolder(path string, most int) ([]fs.FileInfo, error) {
	dir, err := w.disk.open(path, syscall.O_DIRECTORY)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	infos, err := dir.Readdir(most)
	if errors.Is(err, io.EOF) {
		return nil, nil
	}
	slices.SortFunc(infos, func(a, b fs.FileInfo) int { return strings.Compare(a.Name(), b.Name()) })
	return infos, err
}

// outOfReach tells a fault of one file, which the checkpoint names, from a fault of
// the machine, which leaves none worth having.
func outOfReach(err error) bool {
	return err != nil && !errors.Is(err, syscall.EMFILE) && !errors.Is(err, syscall.ENFILE) && !errors.Is(err, syscall.ENOMEM)
}

// enterCheckout starts afresh, since no pattern reaches into another repository.
func (w *walk) enterCheckout(v visit) visit {
	gitDir, commonDir := findGitDirs(v.path, w.disk.read)
	v.ignored = false
	v.patterns = gitfile.Ignore{}.With(v.path, w.Ignores).With(v.path, w.disk.read(filepath.Join(commonDir, "info", "exclude")))
	v.tracked = &tracked{top: v.path, load: func() gitfile.Index {
		format := gitfile.FormatOf(w.disk.read(filepath.Join(commonDir, "config")))
		index, _ := gitfile.ParseIndex([]byte(w.disk.read(filepath.Join(gitDir, "index"))), format) // Then patterns alone decide.
		return index
	}}
	return v
}

func (w *walk) add(in visit, info fs.FileInfo) {
	name, e := info.Name(), w.describe(info)
	v := in
	v.path, v.inGit = strings.TrimSuffix(in.path, "/")+"/"+name, in.inGit || name == ".git"
	if name == tempName || in.inGit && strings.HasSuffix(name, ".lock") {
		return
	}
	// A session in an ignored folder works on what is there.
	v.ignored = !v.inGit && !pathutil.Within(w.Dir, v.path) && (in.ignored || in.patterns.Matches(v.path, info.IsDir()))
	e.ignored = v.ignored && !in.tracked.has(v.path)

	switch {
	case !info.IsDir():
		r := in.rank
		if e.ignored {
			r = rankIgnored
		}
		w.entries[v.path], w.files[r] = e, append(w.files[r], v.path)
	case slices.Contains([]string{w.state, "/proc", "/sys", "/dev"}, v.path), isCacheFolder(name, e.ignored) && w.mayPassOver(v):
		e.kind = cache
		w.entries[v.path] = e
	default:
		w.enqueue(v, e)
	}
}

const permBits = fs.ModePerm | fs.ModeSetuid | fs.ModeSetgid | fs.ModeSticky

func (w *walk) describe(info fs.FileInfo) entry {
	e := entry{perm: info.Mode() & permBits}
	switch info.Mode().Type() {
	case fs.ModeDir:
		e.kind = folder
		return e
	case 0:
		e.kind = file
	case fs.ModeSymlink:
		e.kind, e.perm = link, 0
	default:
		e.kind = special
		return e
	}
	e.size, e.modTime = info.Size(), info.ModTime().UnixNano()
	if stat, ok := info.Sys().(*syscall.Stat_t); ok && settled(changeTime(stat), w.began) {
		// No program can set the time of a change, as it can that of a modification.
		h := fnv.New64a()
		h.Write(strconv.AppendUint(strconv.AppendInt(make([]byte, 0, 32), changeTime(stat).UnixNano(), 16), stat.Ino, 16))
		e.stamp = h.Sum64()
	}
	return e
}

// settled reports whether a later write would get another time, on a file system
// whose clock ticks every few milliseconds, or every two seconds.
func settled(changed, now time.Time) bool {
	tick := 20 * time.Millisecond
	if changed.Nanosecond() == 0 {
		tick = 2 * time.Second
	}
	return now.Sub(changed) > tick
}
