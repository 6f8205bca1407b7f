package git

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/drover-sh/drover/internal/sys/git/gitfile"
)

// Half of what drover asks git is where a ref points, and a confined git costs as much as reading a thousand
// files. So refs that are kept in plain files are read from those. Whatever is unusual is still left to git.

const (
	symbolicMark = "ref: "
	// maxPackedRefs is the size from which git is quicker.
	maxPackedRefs = 1 << 20
	memoSize      = 1 << 14
)

// A memo remembers answers of git's, and forgets all of them when it is full.
type memo[K comparable, V any] struct {
	mu      sync.Mutex
	answers map[K]V
}

func (m *memo[K, V]) get(key K) (V, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	answer, known := m.answers[key]
	return answer, known
}

func (m *memo[K, V]) put(key K, answer V) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.answers == nil || len(m.answers) >= memoSize {
		m.answers = map[K]V{}
	}
	m.answers[key] = answer
}

// An object is one that git has found in a repository. It is still there if a ref names it.
type object struct {
	commonDir, id string
	isCommit      bool
}

var found memo[object, struct{}]

func (r *Repo) noteFound(id string, isCommit bool) {
	found.put(object{r.commonDir, id, false}, struct{}{})
	found.put(object{r.commonDir, id, isCommit}, struct{}{})
}

func (r *Repo) wasFound(id string, asCommit bool) bool {
	_, own := found.get(object{r.commonDir, id, asCommit})
	return own || r.source != nil && r.source.wasFound(id, asCommit)
}

// openRefs returns the folder that has the refs, if they are plain files there.
func (r *Repo) openRefs() (*os.Root, bool) {
	redirected := r.gitDir == r.commonDir && exists(filepath.Join(r.gitDir, "commondir"))
	if r.commonDir == "" || redirected || exists(filepath.Join(r.commonDir, "reftable")) || !isRealDir(filepath.Join(r.commonDir, "refs")) {
		return nil, false
	}
	dir, err := os.OpenRoot(r.commonDir)
	return dir, err == nil
}

// readRefs returns the refs in some folders, such as refs/heads/. Each is an id, or the mark and the name of another.
func (r *Repo) readRefs(folders ...string) (all refs, plain bool) {
	dir, plain := r.openRefs()
	if !plain {
		return nil, false
	}
	defer dir.Close()
	loose := refs{}
	// Git writes a packed ref before it removes the loose one, so those come first.
	for _, folder := range folders {
		err := fs.WalkDir(dir.FS(), strings.TrimSuffix(folder, "/"), func(name string, file fs.DirEntry, err error) error {
			if err == nil && !file.IsDir() && !strings.HasSuffix(name, ".lock") {
				loose[name], err = readRef(dir, name)
			}
			if errors.Is(err, fs.ErrNotExist) {
				delete(loose, name)
				return nil
			}
			return err
		})
		if err != nil {
			return nil, false
		}
	}
	packed, err := readStart(dir, "packed-refs", maxPackedRefs)
	if err != nil && !errors.Is(err, fs.ErrNotExist) || len(packed) == maxPackedRefs {
		return nil, false
	}
	for name, id := range gitfile.PackedRefs(string(packed)) {
		if loose[name] == "" && slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(name, folder) }) {
			loose[name] = id
		}
	}
	for name := range loose {
		if !isPlainName(name) {
			return nil, false
		}
	}
	return loose, true
}

var errOddRef = errors.New("not a plain ref")

func readRef(dir *os.Root, name string) (string, error) {
	if info, err := dir.Lstat(name); err != nil {
		return "", err
	} else if !info.Mode().IsRegular() {
		return "", errOddRef
	}
	content, err := readStart(dir, name, maxLine)
	value := strings.TrimSuffix(string(content), "\n")
	if target, symbolic := strings.CutPrefix(value, symbolicMark); err == nil && !isObjectID(value) && (!symbolic || !isPlainName(target)) {
		err = errOddRef
	}
	return value, err
}

// readHead returns the full name of the branch that is checked out, if one is, and HEAD's id, if it has one.
func (r *Repo) readHead() (branch, id string, plain bool) {
	branches, plain := r.readRefs(heads)
	if !plain || !isRealDir(r.gitDir) {
		return "", "", false
	}
	dir, err := os.OpenRoot(r.gitDir)
	if err != nil {
		return "", "", false
	}
	defer dir.Close()
	head, err := readRef(dir, "HEAD")
	branch, symbolic := strings.CutPrefix(head, symbolicMark)
	if !symbolic {
		return "", head, err == nil
	}
	id = branches[branch]
	return branch, id, err == nil && strings.HasPrefix(branch, heads) && !strings.HasPrefix(id, symbolicMark)
}

// readCommit returns the commit of HEAD or of a branch's full name, or "" if git must be asked.
func (r *Repo) readCommit(rev string) (id string) {
	plain := false
	if rev == "HEAD" {
		_, id, plain = r.readHead()
	} else if strings.HasPrefix(rev, heads) {
		var branches refs
		branches, plain = r.readRefs(heads)
		id = branches[rev]
	}
	if !plain || !r.wasFound(id, true) {
		return ""
	}
	return id
}

// readRefList is [Repo.listRefs], if git has found every object that the refs name.
func (r *Repo) readRefList(folders []string) (list refList, plain bool) {
	all, plain := r.readRefs(folders...)
	current, _, headIsPlain := r.readHead()
	list, pins := newRefList(), r.pinPrefix()
	for name, id := range all {
		target, symbolic := strings.CutPrefix(id, symbolicMark)
		if symbolic {
			id = all[target]
		} else {
			target = ""
		}
		plain = plain && r.wasFound(id, false)
		list.add(name, id, target, name == current, pins)
	}
	return list, plain && headIsPlain
}
