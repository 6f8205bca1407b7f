package confine_test

import (
	"net"
	"os"
	"strings"

	"github.com/drover-sh/drover/internal/store/pgtest"
	"github.com/drover-sh/drover/internal/sys/confine"
)

func testGit(w *world) {
	w.needs("ssh-keygen")
	w.person(newRepository + `
		mkdir part; echo one >part/file; git add .; git commit -qm part
		git clone -q . ~/upstream; git remote add origin ~/upstream; git worktree add -q ~/linked
		cd ~/upstream; echo new >new; git add .; git commit -qm upstream; git branch theirs
		ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/signing
		printf '[gpg]\nformat = ssh\n[user]\nsigningKey = ~/.ssh/signing\n[commit]\ngpgSign = true\n[tag]\ngpgSign = true\n' >>~/.gitconfig
		git commit -q --allow-empty -m signed; git cat-file commit HEAD | grep -q gpgsig`)
	w.passes(w.inProject(), `
		git switch -c topic; echo two >file; git commit -am two; git commit --amend -m second; git tag -m one v1
		echo three >file; git stash; git stash pop; git commit -am three
		git fetch origin; git rebase origin/main; git switch theirs; git switch -c mine origin/main
		git switch main; git merge --no-ff -m merged topic; git branch -d topic; git gc -q
		test -z "$(git status --porcelain)"
		cd "$(mktemp -d)"; git clone ~/project .; git commit --allow-empty -m elsewhere; git config a.b c`)
	for _, dir := range []string{"linked", "project/part"} {
		w.passes(confine.Place{Dir: w.path(dir)}, `echo again >file; git stash; git stash pop; git commit -m again file`)
	}
	if got := w.person(`git fsck --no-dangling; git log --first-parent --format=%s -2 main; git log --format=%s -1 linked`); got != "again\nmerged\nagain" {
		w.Errorf("the person's repository has:\n%s", got)
	}
}

// testSystem has what tools take for granted.
func testSystem(w *world) {
	w.needs("python3", "curl", "bash")
	w.passes(w.inProject(), `
		for dir in . /tmp /dev/shm "$XDG_CACHE_HOME"; do mv "$(mktemp -p "$dir")" moved; done
		mkdir -p a/b; mkfifo a/pipe; ln moved a/hard; ln -s moved soft; chmod +x moved; mv a/b b; tar cf a.tar a; rm -r a; tar xf a.tar
		echo >/dev/null; echo >/dev/stderr; head -c1 /dev/urandom >random; bash -c 'cat <(echo substituted)'; id; cat ~/.gitconfig /proc/self/status
		sleep 600 & kill $!; wait $! || test $? = 143
		py '
import http.server, multiprocessing, os, pty, socket, subprocess, threading

master, slave = pty.openpty()
subprocess.run("tty && echo typed >$(tty)", shell=True, stdin=slave, check=True)
assert b"typed" in os.read(master, 100)

multiprocessing.Lock()

for name in ["own.sock", "/tmp/own-%d.sock" % os.getpid(), "\0own-%d" % os.getpid()]:
    server = socket.socket(socket.AF_UNIX)
    server.bind(name)
    server.listen()
    socket.socket(socket.AF_UNIX).connect(name)

server = http.server.HTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler)
threading.Thread(target=server.serve_forever, daemon=True).start()
subprocess.run(["curl", "-fsSo", "served", "localhost:%d/a.tar" % server.server_port], check=True)'
		cmp served a.tar`)
	// A wrapper must not turn death by a signal into an exit code.
	if result, err := w.try(w.inProject(), "kill -TERM $$"); err != nil || !strings.Contains(result.Ending, "SIGTERM") {
		w.Errorf("a command that was killed gave %+v, %v", result, err)
	}
}

func testPostgres(w *world) {
	w.needs("initdb", "pg_ctl", "psql", "setpriv")
	if os.Geteuid() == 0 {
		if ids, _ := os.ReadFile("/proc/self/uid_map"); strings.HasSuffix(string(ids), " 1\n") {
			w.Skip("PostgreSQL refuses root, and this user namespace has no other user; run the tests as root")
		}
		w.setenv("AS=setpriv --reuid=65534 --regid=65534 --clear-groups")
	}
	_, port, _ := net.SplitHostPort(pgtest.FreeAddress(w))
	w.setenv("PGPORT="+port, "PGUSER=test", "PGDATABASE=postgres")
	w.passes(w.inProject(), `
		cd "$(mktemp -d)"; test -z "$AS" || chown 65534 .
		$AS initdb -D data -U test -A trust --no-sync --locale=C >/dev/null
		$AS pg_ctl -D data -o "-h 127.0.0.1 -k $PWD -F" -w start
		psql -h 127.0.0.1 -c 'CREATE TABLE t AS SELECT 42 AS n'
		test "$(psql -h "$PWD" -Atc 'SELECT n FROM t')" = 42
		$AS pg_ctl -D data -m immediate stop; rm -r data`)
}
