package engine

import (
	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent/launch"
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
	cfg := e.config()
	env := e.envs.Get(message.Session)
	key := e.keyFiles.of(cfg, message.Agent).key
	if keyPath(cfg, message.Agent) == "" {
		key = launch.AccountKey(cfg, message.Agent, env)
	}
	env = append(env, "ACCOUNT_KEY="+key)
	env = append(env, e.opts.Env...)
	for name, value := range cfg.Agents[message.Agent].Env {
		env = append(env, name+"="+value)
	}
	masker := text.Masker(env)
	message.Title, message.Text, message.Verify = text.MaskCut(masker, message.Title), masker.Replace(message.Text), masker.Replace(message.Verify)
	return message
}
