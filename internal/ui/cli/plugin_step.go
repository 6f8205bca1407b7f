package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/report/words"
	"github.com/drover-sh/drover/internal/rules/recovery"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/sys/home"
	"github.com/drover-sh/drover/internal/sys/text"
	"github.com/drover-sh/drover/internal/ui/plugin"
	"github.com/drover-sh/drover/internal/ui/plugin/interactive"
)

type stepRequest struct {
	Event interactive.Event `json:"event"`
	State interactive.State `json:"state"`
}

type stepReply struct {
	// State is null while there is nothing to keep.
	State *interactive.State `json:"state"`
	// Lines are for the person, and never for the model.
	Lines    []string          `json:"lines"`
	WakeInMs *int64            `json:"wakeInMs,omitempty"`
	Compact  bool              `json:"compact,omitempty"`
	Send     *interactive.Send `json:"send,omitempty"`
}

func (r *stepReply) say(line string) {
	if line != "" {
		r.Lines = append(r.Lines, text.OneLine(line))
	}
}

func (a *app) pluginStepCommand() *cobra.Command {
	return &cobra.Command{
		Use: "step", Short: "Decide about one event of the plugin: JSON on stdin, JSON on stdout", Hidden: true, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			input, err := readExplained(a.stdin, "an event of the plugin")
			if err != nil {
				return err
			}
			var request stepRequest
			if err := json.Unmarshal([]byte(input), &request); err != nil {
				return usageError("standard input is not an event of the plugin (%v); run `drover plugin install`", err)
			}
			reply, err := a.stepPlugin(cmd, request)
			if err != nil {
				return err
			}
			return a.stdout.json(reply)
		},
	}
}

func (a *app) stepPlugin(cmd *cobra.Command, request stepRequest) (stepReply, error) {
	reply, event := stepReply{Lines: []string{}}, request.Event
	var trouble error
	switch event.Kind {
	case interactive.Loaded:
		trouble = refreshPlugin()
	case interactive.Asked:
		trouble = a.changeContinue(cmd, strings.Fields(event.Text))
	default:
	}
	if exit, coded := errors.AsType[*exitError](trouble); coded {
		trouble = exit.cause
	}
	if trouble != nil {
		reply.say(trouble.Error())
	}

	h, err := clientHome()
	if err != nil {
		return reply, err
	}
	settings, err := peekContinue(cmd.Context(), h)
	if err != nil {
		return reply, fmt.Errorf("cannot read the settings for continues: %w", err)
	}
	policy, mistake := continuePolicy(h, settings)
	now := time.Now()
	state, duties := interactive.Step(request.State, event, interactive.World{Policy: policy, Now: now, Chance: rand.Float64()})

	out, asked := newStream(io.Discard), event.Kind == interactive.Asked
	if mistake != nil && (asked || duties.Announce) {
		reply.say("using the last good settings: " + mistake.Error())
	}
	reply.say(duties.Notice)
	if asked {
		reply.say(describeContinue(out, settings) + separator + words.Count(state.Continues, "continue") + " in a row here")
	}
	if wait := state.Waiting(settings.Limit); wait != nil && (asked || duties.Announce) {
		reply.say(describeWait(out, *wait, now))
	}
	if nap, needed := state.Nap(now); needed {
		reply.WakeInMs = new(nap.Milliseconds() + 1) // Rounded up, so as not to wake too early.
	}
	if state != (interactive.State{}) {
		reply.State = &state
	}
	reply.Compact, reply.Send = duties.Compact, duties.Send
	return reply, nil
}

// refreshPlugin lets the plugin follow an upgrade of drover.
func refreshPlugin() error {
	folder, err := plugin.Find()
	if err == nil {
		_, err = folder.Refresh()
	}
	return err
}

func (a *app) changeContinue(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	change, err := parseContinueChange(args)
	if err != nil {
		return fmt.Errorf("nothing changed: /drover takes on, off or limit N, with a whole number from %d to %d", recovery.MinLimit, recovery.MaxLimit)
	}
	return a.withClient(exitFailed, func(ctx context.Context, client *drover.Client, _ []string) error {
		_, err := client.SetContinue(ctx, change)
		return err
	})(cmd, nil)
}

// peekContinue starts no daemon, since that would take up the open work of one
// that the person has stopped.
func peekContinue(ctx context.Context, h home.Home) (drover.ContinueSettings, error) {
	client, err := connect(h, drover.Options{})
	if err != nil {
		return drover.ContinueSettings{}, err
	}
	defer client.Close()
	status, err := client.Status(ctx, false)
	if errors.Is(err, drover.ErrNoDaemon) && remoteURL() == "" {
		return store.PeekContinueSettings(ctx, h.Store())
	}
	return status.Continue, err
}

// continuePolicy has the last good delays beside a mistake in the config.
func continuePolicy(h home.Home, settings drover.ContinueSettings) (recovery.Policy, error) {
	cfg, mistake := config.NewFile(h.Config).Load()
	if mistake != nil {
		cfg, _ = config.NewFile(h.GoodConfig()).Load() // Failing that, the defaults.
	}
	return recovery.Policy{
		ContinueSettings: settings,
		FirstDelay:       cfg.Continue.FirstDelay,
		MaxDelay:         cfg.Continue.MaxDelay,
		ResetMargin:      cfg.Continue.ResetMargin,
		MaxWait:          cfg.Continue.MaxWait,
	}, mistake
}
