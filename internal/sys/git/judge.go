package git

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/joho/godotenv"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/policy/holdback"
	"github.com/drover-sh/drover/internal/sys/text"
)

// HoldBack returns the rule for this repository. It knows the secrets of the environment and
// of the person's .env files, and takes its exceptions from their checkout, never from an agent's.
func (r *Repo) HoldBack() holdback.Rule {
	source := r.Source()
	cfg := source.sandbox.Config()
	if settings, err := cfg.WithRepoFile(config.RepoFile, []byte(readLine(filepath.Join(source.Root, config.RepoFile)))); err == nil {
		cfg = settings // A broken file allows nothing.
	}
	return holdback.Rule{Secrets: SecretsOf(source.Root, source.env), Allow: cfg.Commit.Allow}
}

// SecretsOf returns the secrets of an environment, and of the files such as .env in a folder.
func SecretsOf(dir string, env []string) []text.Secret {
	env = slices.Clone(env)
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		if holdback.IsEnvFile(file.Name()) {
			values, _ := godotenv.Unmarshal(strings.TrimPrefix(readLine(filepath.Join(dir, file.Name())), "\uFEFF")) // It has those before an error.
			for name, value := range values {
				env = append(env, name+"="+value)
			}
		}
	}
	slices.Sort(env)
	return text.Secrets(env)
}

// A judge applies the rule, and excuses what the repository has already.
type judge struct {
	repo *Repo
	rule func() holdback.Rule
	// known are the commits whose content is the repository's own, and blobs the ids of their files.
	known []string
	blobs map[string]bool
	// held is what was held back before.
	setupFiles setupFiles
	held       []drover.LeftOut
}

func (r *Repo) newJudge(known ...string) *judge {
	j := &judge{repo: r, rule: sync.OnceValue(r.HoldBack), known: known}
	if r.notes != nil {
		j.setupFiles, j.held = r.notes.setupFiles(), r.notes.Held
	}
	return j
}

// fault returns the first that stands, if any. id is asked only about a file that has one.
func (j *judge) fault(ctx context.Context, file holdback.File, commit string, id func() string) holdback.Fault {
	rule := j.rule()
	for _, before := range j.held {
		// Another shell may lack the variable by which the secret was known.
		if before.Path == file.Path && before.Commit == commit && !rule.Allows(file.Path) &&
			!slices.ContainsFunc(rule.Secrets, func(s text.Secret) bool { return "$"+s.Name == before.Secret }) {
			return holdback.Fault{Reason: before.Reason, Secret: before.Secret}
		}
	}
	for _, fault := range rule.Faults(file) {
		if !j.excuses(ctx, fault, id) {
			return fault
		}
	}
	return holdback.Fault{}
}

// excuses answers no wherever git cannot tell.
func (j *judge) excuses(ctx context.Context, fault holdback.Fault, id func() string) bool {
	if len(j.known) == 0 {
		return false
	}
	if fault.Evidence != "" {
		args := slices.Concat([]string{"grep", "--quiet", "--fixed-strings", "--no-textconv", "-f", "-"}, j.known, []string{"--"})
		_, err := j.repo.run(ctx, command{args: args, stdin: fault.Evidence + "\n"})
		return err == nil
	}
	if j.blobs == nil {
		j.blobs = map[string]bool{}
		for _, commit := range j.known {
			blobs, _ := j.repo.Blobs(ctx, commit)
			for _, blob := range blobs {
				j.blobs[blob.ID] = true
			}
		}
	}
	return j.blobs[id()] // The file was only moved or copied.
}

// commitMessage stands for the path of a secret that is in no file.
const commitMessage = "(commit message)"

// HeldIn returns what the rule would have held back from the commits that head has, and
// that neither others nor the person's own branches and remotes have. Each commit is
// looked at, since a push also sends a file that a later one removed.
func (r *Repo) HeldIn(ctx context.Context, head string, others ...string) (held []drover.LeftOut, err error) {
	source := r.Source()
	args := slices.Concat([]string{"rev-list", "--boundary", "--format=%B%x00", head, "--not", "--exclude=drover[-/]*", "--branches", "--remotes"}, others)
	if branch, _ := source.Branch(ctx); branch == "" {
		args = append(args, "HEAD")
	}
	out, err := source.ask(ctx, append(args, "--")...)
	if err != nil {
		return nil, err
	}
	j, messages := r.newJudge(), map[string]string{}
	j.repo = source // An agent can write all of the checkout's own .git.
	var commits []string
	for record := range strings.SplitSeq(out, "\x00") {
		header, message, _ := strings.Cut(strings.TrimPrefix(record, "\n"), "\n")
		if id, isBoundary := strings.CutPrefix(header, "commit -"); isBoundary {
			j.known = append(j.known, id)
		} else if id, found := strings.CutPrefix(header, "commit "); found {
			commits, messages[id] = append(commits, id), message
		}
	}
	hold := func(file holdback.File, commit, id string) {
		fault := j.fault(ctx, file, commit, func() string { return id })
		if _, _, made := j.setupFiles.find(file.Path); made && file.New && !j.rule().Allows(file.Path) {
			fault = holdback.Fault{Reason: drover.LeftOutSetup}
		}
		if fault.Reason != "" {
			held = append(held, drover.LeftOut{Path: file.Path, Reason: fault.Reason, Secret: fault.Secret, Commit: commit})
		}
	}
	for _, commit := range commits {
		hold(holdback.File{Path: commitMessage, Content: []byte(messages[commit])}, commit, "")
	}
	versions, err := source.versionsIn(ctx, commits)
	if err == nil {
		err = source.readVersions(ctx, versions, hold)
	}
	return held, err
}

// A version is a file as a commit wrote it.
type version struct {
	commit, path, mode, id string
	isNew                  bool
}

// versionsIn takes from a merge only the files that differ from all of its parents.
func (r *Repo) versionsIn(ctx context.Context, commits []string) (versions []version, err error) {
	if len(commits) == 0 {
		return nil, nil
	}
	out, err := r.run(ctx, command{
		args: []string{"diff-tree", "--stdin", "-r", "-z", "-c", "--raw", "--root", "--no-abbrev", "--no-renames"}, stdin: strings.Join(commits, "\n") + "\n",
	})
	var commit string
	for rest := records(out); len(rest) > 0; rest = rest[1:] {
		facts := strings.TrimLeft(rest[0], ":")
		parents := len(rest[0]) - len(facts)
		if parents == 0 || len(rest) == 1 {
			commit = rest[0]
			continue
		}
		rest = rest[1:]
		f := strings.Fields(facts) // A mode for each parent and for the commit, and then the same of ids.
		if mode, id := f[parents], blobID(f[2*parents+1]); id != "" && mode != submoduleMode {
			versions = append(versions, version{commit, rest[0], mode, id, blobID(f[parents+1]) == ""})
		}
	}
	return versions, err
}

// readVersions holds one file in memory at a time.
func (r *Repo) readVersions(ctx context.Context, versions []version, each func(file holdback.File, commit, id string)) error {
	if len(versions) == 0 {
		return nil
	}
	var ids strings.Builder
	for _, v := range versions {
		ids.WriteString(v.id + "\n")
	}
	pipe, output := io.Pipe()
	var running sync.WaitGroup
	defer running.Wait()
	defer pipe.Close()
	running.Go(func() {
		_, err := r.run(ctx, command{args: []string{"cat-file", "--batch=%(objectsize)"}, stdin: ids.String(), output: output})
		_ = output.CloseWithError(err)
	})
	blobs := bufio.NewReader(pipe)
	for _, v := range versions {
		file := holdback.File{Path: v.path, New: v.isNew}
		_, err := fmt.Fscanln(blobs, &file.Size)
		if err == nil {
			file.Content = make([]byte, min(file.Size, holdback.MaxSize))
			_, err = io.ReadFull(blobs, file.Content)
		}
		if err == nil {
			_, err = blobs.Discard(int(file.Size) - len(file.Content) + len("\n"))
		}
		if err != nil {
			return fmt.Errorf("cannot look for secrets in %s of commit %.12s: %w", v.path, v.commit, err)
		}
		if v.mode == symlinkMode {
			file.Link = string(file.Content)
		}
		each(file, v.commit, v.id)
	}
	return nil
}
