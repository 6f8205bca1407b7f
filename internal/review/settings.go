package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/review/prompt"
	"github.com/drover-sh/drover/internal/review/reviewrules"
	"github.com/drover-sh/drover/internal/rules/budget"
	"github.com/drover-sh/drover/internal/sys/git"
	"github.com/drover-sh/drover/internal/sys/textfile"
)

const (
	repoPrompts    = ".drover/prompts"
	maxPromptBytes = 256 << 10
)

// An angle's name goes into its sessions' names.
var angleName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[a-z][a-z0-9-]{0,23}$`) })

// specify works out a review's settings. The request overrides the repository's settings at the base
// commit, which override the person's config.
func (s *Service) specify(ctx context.Context, cfg config.Config, repo *git.Repo, a aim, request drover.ReviewRequest, env []string) (reviewrules.Spec, error) {
	settings, err := readSettings(ctx, cfg, repo, a.settingsAt)
	if err != nil {
		return reviewrules.Spec{}, err
	}
	spec := reviewrules.Spec{
		Dir: repo.Root, Fix: request.Fix, Post: a.Kind == reviewrules.Pull && (request.Post || request.Fix), Ready: request.Ready, Rounds: 1,
		Verify: cmp.Or(strings.TrimSpace(request.Verify), settings.Verify), VerifyTimeout: settings.VerifyTimeout,
		Budget: budget.Merge(cfg.Budgets.Review, request.Budget), Angles: settings.Angles, Policy: request.Policy, Bots: settings.Bots,
		Sandbox: request.Sandbox,
	}
	if request.Fix {
		spec.Rounds = cmp.Or(request.Rounds, settings.Rounds)
	}
	if a.fork && !request.Trust {
		if request.Fix || request.Verify != "" {
			return spec, errors.New("this pull request comes from a fork, so --fix and --verify would run a stranger's code; read it first, then add --trust")
		}
		spec.Verify = ""
	}
	if len(request.Angles) > 0 {
		spec.Angles = request.Angles
	}
	if spec.Prompts, err = s.readPrompts(ctx, repo, a.settingsAt); err != nil {
		return spec, err
	}
	for i, angle := range spec.Angles {
		if !spec.Prompts.HasAngle(angle) || !angleName().MatchString(angle) {
			return spec, fmt.Errorf("%.40q is not an angle; use %s, or add your own as %s, named in up to 24 small letters, digits and dashes",
				angle, strings.Join(prompt.Angles(), ", "), filepath.Join(s.Home.Prompts(), "NAME.md"))
		} else if slices.Contains(spec.Angles[:i], angle) {
			return spec, fmt.Errorf("the angle %s is named twice; keep one", angle)
		}
	}
	return spec, s.cast(&spec, settings, request, env)
}

func readSettings(ctx context.Context, cfg config.Config, repo *git.Repo, commit string) (config.Review, error) {
	data, err := repo.ReadFile(ctx, commit, config.RepoFile)
	if errors.Is(err, fs.ErrNotExist) || repo.IsClone() {
		return cfg.Review, nil
	} else if err != nil {
		return config.Review{}, err
	}
	cfg, err = cfg.WithRepoFile(commit[:10]+":"+config.RepoFile, data)
	return cfg.Review, err
}

// cast gives each role an agent, and makes sure now that it can take part.
func (s *Service) cast(spec *reviewrules.Spec, settings config.Review, request drover.ReviewRequest, env []string) (err error) {
	usual := reviewrules.Player{Agent: cmp.Or(request.Agent, settings.Agent), Model: request.Model}
	if usual.Model == "" && usual.Agent == settings.Agent {
		usual.Model = settings.Model
	}
	pick := func(own config.Player) reviewrules.Player {
		player := reviewrules.Player{Agent: cmp.Or(own.Agent, usual.Agent), Model: own.Model}
		if player.Agent == usual.Agent {
			player.Model = cmp.Or(own.Model, usual.Model) // One agent's model means nothing to another.
		}
		if err == nil {
			player.Agent, err = s.Engine.CheckAgent(player.Agent, spec.Dir, env, spec.Budget)
		}
		return player
	}
	spec.Judge, spec.Reviewers = pick(settings.Judge), map[string]reviewrules.Player{}
	if spec.Fix {
		spec.Fixer = pick(settings.Fixer)
	}
	angles := spec.Angles
	if len(angles) == 0 {
		angles = prompt.Angles()
	}
	for _, angle := range angles {
		spec.Reviewers[angle] = pick(settings.Reviewers[angle])
	}
	return err
}

// checkPlayers refuses a message's budget if that could not stop the agents of its review.
func (s *Service) checkPlayers(spec reviewrules.Spec, env []string, limits drover.Budget) (err error) {
	for _, player := range append(slices.Collect(maps.Values(spec.Reviewers)), spec.Judge, spec.Fixer) {
		if err == nil && !limits.IsZero() {
			_, err = s.Engine.CheckAgent(player.Agent, spec.Dir, env, limits)
		}
	}
	return err
}

// readPrompts reads the custom prompts. The repository's override the person's.
func (s *Service) readPrompts(ctx context.Context, repo *git.Repo, commit string) (prompt.Set, error) {
	set := prompt.Set{}
	add := func(file string, data []byte, err error) error {
		if err == nil {
			set[strings.TrimSuffix(path.Base(file), ".md")], err = textfile.Read(strings.NewReader(string(data)), maxPromptBytes)
		}
		if err != nil {
			return fmt.Errorf("cannot use the prompt %s: %w", file, err)
		}
		return nil
	}
	own, _ := fs.Glob(os.DirFS(s.Home.Prompts()), "*.md") // Only a bad pattern is an error.
	for _, name := range own {
		file := filepath.Join(s.Home.Prompts(), name)
		data, err := os.ReadFile(file)
		if err := add(file, data, err); err != nil {
			return nil, err
		}
	}
	if repo.IsClone() {
		return set, nil
	}
	files, err := repo.Files(ctx, commit, repoPrompts)
	for _, file := range files {
		if path.Dir(file) == repoPrompts && path.Ext(file) == ".md" {
			data, err := repo.ReadFile(ctx, commit, file)
			if err := add(file, data, err); err != nil {
				return nil, err
			}
		}
	}
	return set, err
}
