package engine

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent/launch"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/report/words"
	"github.com/drover-sh/drover/internal/sys/text"
)

// Masked hides the environment's secrets in the prompt and the answer of a message that is about to
// leave the machine. The runner has already masked errors and tool calls.
func (e *Engine) Masked(message drover.Message) drover.Message {
	e.keyFiles.read(e.config(), message.Agent)
	return e.masked(message)
}

// masked reads no file, so it is for the loop. A key file was read when its agent last started.
func (e *Engine) masked(message drover.Message) drover.Message {
	return maskMessage(e.masker(message.Session, nil), message)
}

func maskMessage(masker *strings.Replacer, message drover.Message) drover.Message {
	message.Title, message.Text, message.Verify = text.MaskCut(masker, message.Title), masker.Replace(message.Text), masker.Replace(message.Verify)
	return message
}

// masker hides the secrets of every environment that is known of a session, and those of one more.
func (e *Engine) masker(name string, more []string) *strings.Replacer {
	past, _ := e.pastEnvs.of(name)
	return text.Masker(e.secretsOf(slices.Concat(past, e.envs.Get(name), more)))
}

// secretsOf is [Deps.Secrets] with the key files as they were last read.
func (e *Engine) secretsOf(env []string) []string {
	cfg := e.config()
	return allSecrets(cfg, env, e.opts.Env, func(agent string) string { return e.keyFiles.of(cfg, agent).key })
}

// allSecrets is only for masking, and must reach no process.
func allSecrets(cfg config.Config, env, daemons []string, keyInFile func(agent string) string) []string {
	secrets := slices.Concat(env, daemons, cfg.ForgeTokens(env, daemons))
	for _, name := range cfg.AgentNames() {
		if keyPath(cfg, name) != "" {
			secrets = append(secrets, "ACCOUNT_KEY="+keyInFile(name))
		} else {
			secrets = append(secrets, "ACCOUNT_KEY="+launch.AccountKey(cfg, name, env), "ACCOUNT_KEY="+launch.AccountKey(cfg, name, daemons))
		}
		variables := cfg.Agents[name].Env
		for _, variable := range slices.Sorted(maps.Keys(variables)) {
			secrets = append(secrets, variable+"="+variables[variable])
		}
	}
	return secrets
}

// MaskedTask returns a task and its latest message as they may leave the machine. If this daemon never saw the
// environment that the task worked in, it cannot tell the secrets, and leaves out what prompts and answers say.
func (e *Engine) MaskedTask(task drover.Task, message drover.Message) (drover.Task, drover.Message) {
	e.keyFiles.read(e.config(), message.Agent)
	return e.maskedTask(task, message)
}

// MaskedTask is [Engine.MaskedTask] for use on the loop.
func (tx *Tx) MaskedTask(task drover.Task, message drover.Message) (drover.Task, drover.Message) {
	return tx.b.maskedTask(task, message)
}

func (e *Engine) maskedTask(task drover.Task, message drover.Message) (drover.Task, drover.Message) {
	if _, known := e.pastEnvs.of(task.Name); !known {
		task.Title, task.Terms.Verify, message.Title, message.Text, message.Verify = "", "", "", "", ""
	}
	masker := e.masker(message.Session, nil)
	message = maskMessage(masker, message)
	task.Title, task.Detail, task.Terms.Verify = text.MaskCut(masker, task.Title), text.MaskCut(masker, task.Detail), masker.Replace(task.Terms.Verify)
	if task.LastWords != "" {
		task.LastWords = words.LastWords(message.Text) // They may have been cut in the middle of a secret.
	}
	return task, message
}

// pastEnvFor is longer than a task takes from its last message to its rest.
const pastEnvFor = 48 * time.Hour

// pastEnvs keeps, in memory only, the environments of tasks' latest messages. A session's own goes when its work
// ends, and its task is told of later than that.
type pastEnvs struct {
	mu   sync.Mutex
	envs map[string]pastEnv
}

type pastEnv struct {
	env []string
	at  time.Time
}

func (p *pastEnvs) of(name string) (env []string, known bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	past, known := p.envs[name]
	return past.env, known
}

// keep adds to what is known of a task, since its title is from its first message.
func (p *pastEnvs) keep(name string, env []string, now time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.envs == nil {
		p.envs = map[string]pastEnv{}
	}
	earlier := slices.DeleteFunc(slices.Clone(p.envs[name].env), func(variable string) bool { return slices.Contains(env, variable) })
	p.envs[name] = pastEnv{append(earlier, env...), now}
	maps.DeleteFunc(p.envs, func(_ string, past pastEnv) bool { return now.Sub(past.at) > pastEnvFor })
}

// keepPastEnvs notes the environment of each task whose message ends in the batch.
func (b *batch) keepPastEnvs(events []drover.Event) {
	for _, event := range events {
		if event.Type == drover.EventOutcome && event.Branch != nil {
			b.pastEnvs.keep(event.Session, b.envs.Get(event.Session), b.at)
		}
	}
}
