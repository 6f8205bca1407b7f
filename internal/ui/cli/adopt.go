package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/engine"
	"github.com/drover-sh/drover/internal/sys/text"
	"github.com/drover-sh/drover/internal/ui/cli/taskfile"
)

const (
	// shortConversation takes in the part of a Codex id that is only a time.
	shortConversation = 13
	holderLook        = time.Second
)

type adoptFlags struct {
	agent, session, dir string
	last, all, wait     bool
}

func (a *app) adoptCommand() *cobra.Command {
	var f adoptFlags
	cmd := &cobra.Command{
		Use:   "adopt [CONVERSATION | --last] [PROMPT | -]",
		Short: "Take over a conversation that was begun by hand",
		Long: `Open a session on a conversation of Claude Code or Codex, and print its name. The
session's next message continues the conversation. With a prompt, send that at
once, and print and exit as send does.

Without a conversation, list those that were begun by hand in this folder.
A conversation that another process or session has open is refused.`,
		Example: `  drover adopt
  drover adopt --last -s api "finish this, and run the tests"
  drover adopt 3f2a --wait`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.withClient(exitFailed, func(ctx context.Context, client *drover.Client, args []string) error {
			return a.adopt(ctx, client, f, args)
		}),
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.BoolVar(&f.last, "last", false, "take the latest that was begun by hand in this folder")
	flags.StringVarP(&f.agent, "agent", "a", "", "look only in the files of `AGENT`, and go on with it")
	flags.StringVarP(&f.session, "session", "s", "", "the name of the new `SESSION` (default: from the first prompt)")
	flags.StringVarP(&f.dir, "dir", "C", "", "look in `DIR`; with CONVERSATION, go on there instead of where it began")
	flags.BoolVar(&f.all, "all", false, "look in every folder")
	flags.BoolVar(&f.wait, "wait", false, "wait until no other process has it open")
	cmd.MarkFlagsMutuallyExclusive("dir", "all")
	completeFlag(cmd, "agent", completeAgents)
	completeFlag(cmd, "dir", cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs))
	return cmd
}

func (a *app) adopt(ctx context.Context, client *drover.Client, f adoptFlags, args []string) (err error) {
	query, request := drover.ConversationQuery{Agent: f.agent}, drover.AdoptRequest{Agent: f.agent}
	switch named := !f.last && len(args) > 0; {
	case named && args[0] == "":
		return usageError("the conversation's id is empty; `drover adopt` lists them")
	case named:
		query.Prefix, request.Conversation, args = args[0], args[0], args[1:]
		request.Dir, err = absoluteDir(f.dir)
	case !f.last && (f.session != "" || f.wait):
		return usageError("no conversation was named; give its id, or --last")
	case !f.all:
		query.Dir, err = absoluteDir(cmp.Or(f.dir, "."))
	}
	var first drover.Request
	if err == nil && len(args) > 0 {
		var prompt taskfile.File
		prompt, err = new(requestFlags).prompt(args, a.stdin)
		first = drover.Request{IfBusy: drover.IfBusyQueue, Prompt: prompt.Prompt}
	}
	if err != nil {
		return err
	}

	found, err := client.Conversations(ctx, query)
	switch {
	case err != nil:
		return err
	case !f.last && query.Prefix == "":
		return a.print(found, func(out *stream) { listConversations(out, found, query.Dir) })
	case f.last && len(found) == 0:
		return usageError("no conversation was begun by hand in %s; `drover adopt --all` lists every folder's", placeOf(query.Dir))
	case f.last:
		found, request.Conversation = found[:1], found[0].ID
	}
	// The daemon says what is wrong with an id that names none, or several.
	var chosen drover.Conversation
	if len(found) == 1 {
		chosen = found[0]
	}
	if f.wait {
		if err := a.awaitHolder(ctx, client, chosen); err != nil {
			return err
		}
	}
	session, err := client.Adopt(ctx, cmp.Or(f.session, engine.SessionName(chosen.Title)), request)
	if err != nil {
		return err
	}
	a.screen.note(fmt.Sprintf("Adopted %s: %s", session.Conversation, chosen.Title))
	if len(args) > 0 {
		first.Session = session.Name
		return withExitCode(a.reportAdmission(client.Send(ctx, first)), exitDidNotRun)
	}
	a.screen.note(fmt.Sprintf("%s in %s; continue it with `drover send -s %s`.", session.Agent, shortPath(session.Dir), session.Name))
	return a.print(session, func(out *stream) { out.say("%s", session.Name) })
}

// awaitHolder does not wait for a session, which would never let go.
func (a *app) awaitHolder(ctx context.Context, client *drover.Client, conversation drover.Conversation) error {
	held := func(c drover.Conversation) bool { return c.Holder != "" && c.Session == "" }
	if !held(conversation) {
		return nil
	}
	a.screen.note(fmt.Sprintf("Waiting for %s to let go of it.", conversation.Holder))
	for {
		time.Sleep(holderLook)
		found, err := client.Conversations(ctx, drover.ConversationQuery{Agent: conversation.Agent, Prefix: conversation.ID})
		if err != nil || !slices.ContainsFunc(found, held) {
			return err
		}
	}
}

func placeOf(dir string) string { return cmp.Or(shortPath(dir), "any folder") }

func listConversations(out *stream, conversations []drover.Conversation, dir string) {
	if len(conversations) == 0 {
		out.say("No conversation was begun by hand in %s.", placeOf(dir))
		return
	}
	rows, now := []row{heading(out, "CONVERSATION", "AGENT", "AGE", "FIRST PROMPT")}, time.Now()
	for _, c := range conversations {
		r := row{cells: []string{clean(c.ID[:min(len(c.ID), shortConversation)]), clean(c.Agent), ago(c.UpdatedAt, now), text.OneLine(c.Title)}}
		if dir == "" {
			r.notes = append(r.notes, "in "+text.OneLine(shortPath(c.Dir)))
		}
		if c.Session != "" {
			r.notes = append(r.notes, "session "+clean(string(c.Session))+" has it")
		} else if c.Holder != "" {
			r.notes = append(r.notes, "open in "+clean(string(c.Holder)))
		}
		rows = append(rows, r)
	}
	out.table(rows)
}
