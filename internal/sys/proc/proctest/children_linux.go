package proctest

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// Children lists the processes that any thread of a process has started.
func Children(pid int) (children []int) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid)) // Only a bad pattern fails.
	for _, list := range lists {
		data, _ := os.ReadFile(list) // The thread may have ended since.
		for field := range strings.FieldsSeq(string(data)) {
			child, _ := strconv.Atoi(field) // The kernel wrote it.
			children = append(children, child)
		}
	}
	return children
}
