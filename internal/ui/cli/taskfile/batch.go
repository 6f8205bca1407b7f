package taskfile

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/drover-sh/drover/internal/engine/problem"
)

// The keys that say where a file stands in its batch.
const (
	NameKey  = "name"
	AfterKey = "after"
)

// A Task is a file with its place in a batch.
type Task struct {
	File
	// Name is empty for a file that has no front matter, and that no other file names.
	Name string
	// After is what it comes after.
	After []Link
}

// A Link is an item of a file's after.
type Link struct {
	Name string
	Line int
	// File is the index of the file that it names, or [Outside].
	File int
}

// Outside stands for a task that no file of the batch describes.
const Outside = -1

// Arrange names the files and links them. The order has their indexes, each after all that it depends on,
// and otherwise as they were given.
func Arrange(files []File) (tasks []Task, order []int, err error) {
	names := make([]string, len(files))
	for i, file := range files {
		names[i] = file.OwnName()
		tasks = append(tasks, Task{File: file})
		if file.HasFrontMatter {
			tasks[i].Name = names[i]
		}
	}
	for i, file := range files {
		for _, after := range file.Find(AfterKey) {
			link := Link{norm.NFC.String(after.Value), after.Line, Outside}
			for j, other := range files {
				if names[j] == link.Name || filepath.Clean(other.Path) == filepath.Join(filepath.Dir(file.Path), after.Value) {
					link.File, tasks[j].Name = j, names[j]
				}
			}
			tasks[i].After = append(tasks[i].After, link)
		}
	}
	for i, task := range tasks {
		if task.Name == "" {
			continue
		}
		if err := problem.WithName("task", task.Name); err != nil {
			return nil, nil, task.Errorf(task.LineOf(NameKey), "%w", err)
		}
		if j := slices.IndexFunc(tasks[:i], func(t Task) bool { return t.Name == task.Name }); j >= 0 {
			return nil, nil, task.Errorf(task.LineOf(NameKey), "%s has the name %s too; give one of them another with `name:`", tasks[j].Path, task.Name)
		}
	}
	order, err = inOrder(tasks)
	return tasks, order, err
}

// OwnName is the name that the file has if it is a task. That is in one normal form, since a file system
// may spell an accent in another way than an editor does.
func (f File) OwnName() string {
	if named := f.Find(NameKey); len(named) > 0 {
		return norm.NFC.String(named[0].Value)
	}
	base := filepath.Base(f.Path)
	stem := norm.NFC.String(strings.TrimSuffix(base, filepath.Ext(base)))
	stem = regexp.MustCompile(`[^\pL\p{Nd}\pM_]+`).ReplaceAllString(stem, "-")
	name := []rune(strings.TrimLeftFunc(stem, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }))
	return cmp.Or(strings.TrimRight(string(name[:min(len(name), problem.MaxNameLength)]), "-"), "task")
}

func inOrder(tasks []Task) (order []int, err error) {
	placed := make([]bool, len(tasks))
	var place func(path []int) error
	place = func(path []int) error {
		i := path[len(path)-1]
		if placed[i] {
			return nil
		}
		for _, link := range tasks[i].After {
			if start := slices.Index(path, link.File); start >= 0 {
				cycle := []string{tasks[i].Name}
				for _, j := range path[start:] {
					cycle = append(cycle, tasks[j].Name)
				}
				return tasks[i].Errorf(link.Line, "this makes a cycle (%s); remove one of its steps", strings.Join(cycle, " after "))
			} else if link.File != Outside {
				if err := place(append(path, link.File)); err != nil {
					return err
				}
			}
		}
		placed[i], order = true, append(order, i)
		return nil
	}
	for i := range tasks {
		if err := place([]int{i}); err != nil {
			return nil, err
		}
	}
	return order, nil
}
