package helper

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"

	"github.com/drover-sh/drover/internal/sys/pathutil"
)

const (
	readFile  = ll.AccessFSExecute | ll.AccessFSReadFile
	writeFile = readFile | ll.AccessFSWriteFile | ll.AccessFSTruncate
	readDir   = readFile | ll.AccessFSReadDir
	writeDir  = writeFile | readDir | ll.AccessFSRemoveDir | ll.AccessFSRemoveFile | ll.AccessFSRefer |
		ll.AccessFSMakeDir | ll.AccessFSMakeReg | ll.AccessFSMakeSock | ll.AccessFSMakeFifo | ll.AccessFSMakeSym
)

// LandlockABI is 0 where there is no Landlock.
func LandlockABI() int {
	abi, _ := ll.LandlockGetABIVersion()
	return max(abi, 0)
}

// restrict gives namespaces only the scopes. With a rule on files, an agent's own
// sandbox could mount nothing.
func restrict(o Order) error {
	var config landlock.Config
	var grants []landlock.Rule
	if o.ABI >= ScopesABI {
		config.Scoped = ll.ScopeSignal | ll.ScopeAbstractUnixSocket
	}
	if o.Landlock {
		config.HandledAccessFS, grants = writeDir|ll.AccessFSMakeChar|ll.AccessFSMakeBlock, fileGrants(o.Rules)
		if o.ABI >= SocketsABI {
			config.HandledAccessFS |= ll.AccessFSResolveUnix
			grants = append(grants, landlock.PathAccess(ll.AccessFSResolveUnix, existing(pathutil.Convert[string](o.Sockets))...).IgnoreIfMissing())
		}
	} else if config.Scoped == 0 {
		return nil
	}
	if err := config.Restrict(grants...); err != nil {
		return fmt.Errorf("apply Landlock: %w", err)
	}
	return nil
}

// fileGrants turns rules, which may take access away, into grants, which only add to it.
func fileGrants(list []Rule) []landlock.Rule {
	all := Rules{"/dev": Hidden, "/dev/ptmx": Writable, "/dev/pts": Writable}
	for _, device := range devices() {
		all[device] = Writable
	}
	for _, r := range list {
		all[string(r.Path)] = r.Access
	}
	granted := map[landlock.AccessFSSet][]string{ll.AccessFSReadDir: {"/"}}
	var grant func(name string, kind fs.FileMode, access Access)
	grant = func(name string, kind fs.FileMode, access Access) {
		if kind&fs.ModeSymlink != 0 {
			return // Its target has a rule of its own.
		}
		if _, split := all.LowerIn(name, access); !split {
			rights := rightsFor(kind.IsDir(), access)
			granted[rights] = append(granted[rights], name)
			return
		}
		entries, _ := os.ReadDir(name) // What cannot be listed stays closed.
		for _, entry := range entries {
			child := filepath.Join(name, entry.Name())
			if _, named := all[child]; !named {
				grant(child, entry.Type(), access)
			}
		}
	}
	for name, access := range all {
		if info, err := os.Lstat(name); err == nil && access >= Readable {
			grant(name, info.Mode(), access)
		}
	}
	var grants []landlock.Rule
	for rights, names := range granted {
		grants = append(grants, landlock.PathAccess(rights, names...).IgnoreIfMissing())
	}
	return grants
}

func rightsFor(isDir bool, access Access) landlock.AccessFSSet {
	switch {
	case isDir && access == Writable:
		return writeDir
	case isDir:
		return readDir
	case access == Writable:
		return writeFile
	}
	return readFile
}

// existing leaves out what this user cannot even look at.
func existing(names []string) (found []string) {
	for _, name := range names {
		if _, err := os.Stat(name); err == nil {
			found = append(found, name)
		}
	}
	return found
}
