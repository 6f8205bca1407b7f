package forgetest

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/drover-sh/drover/internal/sys/testtool"
)

const (
	// nobody runs the server for root, whom Gitea refuses.
	nobody    = 65534
	startTime = 2 * time.Minute

	giteaOwner         = "acme"
	giteaAdmin    User = "site-admin"
	giteaPassword      = "made-up-password"
)

var giteaProgram = testtool.Path("gitea-1.25.5/bin/gitea")

//go:embed gitea.ini
var giteaSettings string

// giteaScript ends the server and removes its folder when its input ends, which is when the test binary does.
const giteaScript = `./gitea --config "$PWD/app.ini" web & server=$!; read -r _; kill -9 $server; wait; rm -rf "$PWD"`

// A giteaServer serves all the tests of a binary.
type giteaServer struct {
	url    *url.URL
	dir    string
	tokens map[User]string
	// lifeline is kept so that the collector does not close it.
	lifeline io.Closer
}

var sharedGitea = sync.OnceValues(func() (*giteaServer, error) {
	dir, err := os.MkdirTemp("", "drover-gitea-")
	if err != nil {
		return nil, err
	}
	s := &giteaServer{dir: dir, tokens: map[User]string{}}
	for _, step := range []func() error{s.furnish, s.start, s.await, s.populate} {
		if err := step(); err != nil {
			return nil, errors.Join(fmt.Errorf("Gitea did not start: %w\n%s", err, s.log()), os.RemoveAll(dir))
		}
	}
	return s, nil
})

func (s *giteaServer) furnish() error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	s.url = &url.URL{Scheme: "http", Host: listener.Addr().String()}
	listener.Close()
	settings := strings.NewReplacer("${PORT}", s.url.Port(), "${DIR}", s.dir).Replace(giteaSettings)
	// The server's user may be unable to reach the checkout.
	program := filepath.Join(s.dir, "gitea")
	if os.Link(giteaProgram, program) != nil {
		if out, err := exec.Command("cp", giteaProgram, program).CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, out)
		}
	}
	path := filepath.Join(s.dir, "app.ini")
	if err := os.WriteFile(path, []byte(settings), 0o644); err != nil || os.Geteuid() != 0 {
		return err
	}
	return errors.Join(os.Chown(s.dir, nobody, nobody), os.Chown(path, nobody, nobody))
}

func (s *giteaServer) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = s.dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.dir, "GITEA_WORK_DIR=" + s.dir}
	// Each push starts Gitea three more times, as git's hooks. These halve the cost of a start.
	cmd.Env = append(cmd.Env, "GOGC=off", "GOMEMLIMIT=400MiB", "GOMAXPROCS=1")
	// In a group of its own, the script outlives a Ctrl-C and tidies up.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if os.Geteuid() == 0 {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	return cmd
}

func (s *giteaServer) start() error {
	log, err := os.Create(filepath.Join(s.dir, "output"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := s.command("/bin/sh", "-c", giteaScript)
	cmd.Stdout, cmd.Stderr = log, log
	if s.lifeline, err = cmd.StdinPipe(); err != nil {
		return err
	}
	return cmd.Start()
}

func (s *giteaServer) await() error {
	for deadline := time.Now().Add(startTime); ; time.Sleep(20 * time.Millisecond) {
		err := s.call("", "GET /version", nil, nil)
		if err == nil || time.Now().After(deadline) || bytes.Contains(s.log(), []byte("[F]")) {
			return err
		}
	}
}

func (s *giteaServer) log() []byte {
	log, _ := os.ReadFile(filepath.Join(s.dir, "output"))
	return log
}

func (s *giteaServer) populate() error {
	create := s.command("./gitea", "--config", filepath.Join(s.dir, "app.ini"), "admin", "user", "create", "--admin", "--username", string(giteaAdmin), "--password", giteaPassword, "--email", "admin@example.com")
	if out, err := create.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	errs := []error{s.call(giteaAdmin, "POST /orgs", object{"username": giteaOwner}, nil)}
	for _, user := range []User{Person, Colleague, Reader, Stranger, Bot} {
		var token struct{ SHA1 string }
		// These are the scopes that the docs ask for.
		scopes := []string{"write:repository", "write:issue", "read:user", "read:organization"}
		errs = append(errs,
			s.call(giteaAdmin, "POST /admin/users", object{"username": user, "email": user + "@example.com", "password": giteaPassword, "must_change_password": false}, nil),
			s.call(user, "POST /users/"+string(user)+"/tokens", object{"name": "drover", "scopes": scopes}, &token))
		s.tokens[user] = token.SHA1
	}
	return errors.Join(errs...)
}

type object = map[string]any

// call sends a request such as "GET /version" to the API, and decodes the answer into result unless that is nil.
func (s *giteaServer) call(as User, request string, body, result any) error {
	var method, path string
	_, _ = fmt.Sscan(request, &method, &path)
	content, err := json.Marshal(body)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), startTime)
	defer cancel()
	r, err := http.NewRequestWithContext(ctx, method, s.url.String()+"/api/v1"+path, bytes.NewReader(content))
	if err != nil {
		return err
	}
	r.Header.Set("Content-Type", "application/json")
	if as != "" {
		r.SetBasicAuth(string(as), giteaPassword)
	}
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	switch {
	case err != nil:
		return err
	case response.StatusCode/100 != 2:
		return fmt.Errorf("%s, as %s: %s: %s", request, as, response.Status, answer)
	case result == nil:
		return nil
	}
	return json.Unmarshal(answer, result)
}
