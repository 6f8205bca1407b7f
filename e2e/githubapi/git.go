package githubapi

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/cgi"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
)

// A repository is the path of a bare one.
type repository string

// gitEnv keeps the machine's settings out.
func gitEnv() []string {
	return []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_LITERAL_PATHSPECS=1"}
}

func (r repository) git(args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Env, cmd.Stderr = string(r), gitEnv(), &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", strings.Join(args, " "), err, &stderr)
	}
	return strings.TrimSpace(string(out)), nil
}

// holds asks git a question that it answers by its exit code.
func (r repository) holds(args ...string) bool {
	_, err := r.git(args...)
	return err == nil
}

// serveGit speaks git's smart HTTP.
func (s *Server) serveGit(w http.ResponseWriter, r *http.Request) {
	h, mayPush, settings := s.gitAccess(r.PathValue("owner"), strings.TrimSuffix(r.PathValue("repo"), ".git"))
	if h == nil {
		http.NotFound(w, r)
		return
	}
	isPush := strings.Contains(r.URL.String(), "git-receive-pack")
	_, password, _ := r.BasicAuth()
	credentials := r.Header.Get("Authorization")
	if (credentials != "" || isPush) && password != Token && credentials != "Bearer "+Token {
		w.Header().Set("WWW-Authenticate", `Basic realm="GitHub"`)
		http.Error(w, "Invalid username or token.", http.StatusUnauthorized)
		return
	}
	if isPush && !mayPush {
		http.Error(w, "Permission denied.", http.StatusForbidden)
		return
	}
	// CGI needs to know a body's length.
	body, ok := readBody(r)
	if !ok {
		return
	}
	r.ContentLength, r.TransferEncoding = int64(len(body)), nil
	backend := cgi.Handler{
		Path: s.must(exec.LookPath("git")), Args: append(settings, "http-backend"), Root: "/" + h.owner + "/" + r.PathValue("repo"),
		Env: append(gitEnv(), "GIT_PROJECT_ROOT="+string(h.bare), "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=token"),
	}
	backend.ServeHTTP(w, r)
	s.mu.Lock()
	defer s.mu.Unlock()
	if isPush {
		s.followBranches()
	}
}

// gitAccess finds a repository that git can use, and the settings that keep pushes from its protected branches.
func (s *Server) gitAccess(owner, name string) (h *hosted, mayPush bool, settings []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if h = s.find(owner, name); h == nil || h.unready > 0 {
		return nil, false, nil
	}
	s.followBranches()
	if owner == Owner && s.access[s.viewer.Login] != Admin {
		for branch := range s.protections {
			settings = append(settings, "-c", "receive.hideRefs=refs/heads/"+branch)
		}
	}
	return h, s.mayPush(h), settings
}

// A hunk is the lines that a part of a diff covers on each side.
type hunk struct{ old, new span }

type span struct{ start, count int }

func (s span) has(line int) bool { return line >= s.start && line < s.start+s.count }

// hunks returns one file's part of a diff. The revisions are commit ids, so the answer can be kept.
func (p *Pull) hunks(revisions, file string, context int) []hunk {
	key := fmt.Sprint(revisions, context, file)
	hunks, known := p.diffs[key]
	if known {
		return hunks
	}
	// Without its old name, a renamed file would look new, and all its lines would be in the diff.
	paths := []string{file}
	renames := strings.Split(p.s.must(p.s.bare.git("diff", "-z", "-M", "--name-status", "--diff-filter=R", revisions)), "\x00")
	for rename := range slices.Chunk(renames, 3) {
		if len(rename) == 3 && rename[2] == file {
			paths = append(paths, rename[1])
		}
	}
	// Git refuses a path outside the repository, which has no hunks.
	diff, _ := p.s.bare.git(append([]string{"diff", "-M", "-U" + strconv.Itoa(context), revisions, "--"}, paths...)...)
	for line := range strings.Lines(diff) {
		if strings.HasPrefix(line, "@@ ") {
			fields := strings.Fields(line)
			hunks = append(hunks, hunk{parseSpan(fields[1]), parseSpan(fields[2])})
		}
	}
	p.diffs[key] = hunks
	return hunks
}

// parseSpan reads "+12,3" or "-7".
func parseSpan(field string) span {
	start, count, found := strings.Cut(field[1:], ",")
	s := span{count: 1}
	s.start, _ = strconv.Atoi(start)
	if found {
		s.count, _ = strconv.Atoi(count)
	}
	return s
}

// inDiff reports whether GitHub would show a line of the commit, with its three lines of context.
func (p *Pull) inDiff(base, commit, file string, line int) bool {
	return slices.ContainsFunc(p.hunks(base+"..."+commit, file, 3), func(h hunk) bool { return h.new.has(line) })
}

// follow returns where a thread's line is at the head, and false if it was changed.
func (p *Pull) follow(thread *Thread, head string) (int, bool) {
	line := thread.Line
	if thread.Commit == head {
		return line, true
	}
	for _, h := range p.hunks(thread.Commit+".."+head, thread.File, 0) {
		if h.old.has(thread.Line) {
			return 0, false
		}
		if h.old.start < thread.Line {
			line += h.new.count - h.old.count
		}
	}
	return line, true
}
