package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/auth/tokens"
)

func (a *app) tokenCommand() *cobra.Command {
	cmd := parentCommand("token", "Let others use the API", a.tokenCreateCommand(), a.tokenListCommand(), a.tokenRevokeCommand())
	cmd.Example = "  drover token create ci --scope read,send\n  drover token list"
	return cmd
}

func (a *app) tokenCreateCommand() *cobra.Command {
	var scopes, sessions []string
	var ttl time.Duration
	cmd := &cobra.Command{
		Use:   "create HOLDER --scope SCOPES",
		Short: "Make a token, and print it this once",
		Long: `Make a token for HOLDER, and print it alone on stdout. It is not stored, and
cannot be shown again. Its holder sets DROVER_URL and DROVER_TOKEN.

Scopes:
  read     see sessions, messages, events and approvals
  send     send, retry, cancel, stop and close; this runs code as you
  approve  approve, deny, resume a session and undo its work
  admin    all of that, and accounts, settings, tokens and the daemon`,
		Example: `  drover token create ci --scope read,send --session nightly --ttl 24h
  drover token create phone --scope read,approve`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.withClient(exitFailed, func(ctx context.Context, client *drover.Client, args []string) error {
			request, err := tokenRequest(args[0], scopes, sessions, ttl)
			if err != nil {
				return err
			}
			token, err := client.CreateToken(ctx, request)
			if err != nil {
				return err
			}
			a.screen.note(fmt.Sprintf("Token %s gives %s %s until %s. It is shown only this once.",
				token.ID, token.Holder, grantWords(token.Grants), tokenTime(token.ExpiresAt)))
			return a.print(token, func(out *stream) { out.say("%s", token.Secret) })
		}),
	}
	cmd.Flags().StringSliceVar(&scopes, "scope", nil, "`SCOPES`, with commas between: read, send, approve, admin")
	cmd.Flags().StringArrayVarP(&sessions, "session", "s", nil, "limit it to `SESSION` (repeatable; default: all)")
	cmd.Flags().DurationVar(&ttl, "ttl", drover.DefaultTokenTTL, "how long it lasts")
	completeFlag(cmd, "scope", cobra.FixedCompletions([]string{"read", "send", "approve", "admin"}, cobra.ShellCompDirectiveNoFileComp))
	completeFlag(cmd, "session", completeSessions)
	return cmd
}

func tokenRequest(holder string, scopes, sessions []string, ttl time.Duration) (drover.TokenRequest, error) {
	request := drover.TokenRequest{Holder: holder, TTLSeconds: int64(ttl / time.Second)}
	switch {
	case len(scopes) == 0:
		return request, usageError("a token needs --scope; choose from read, send, approve and admin, such as --scope read,send")
	case ttl < time.Second:
		return request, usageError("--ttl %s is too short, and every token expires; use 1s or more, such as 24h", ttl)
	}
	for _, scope := range scopes {
		grant := drover.Grant{Scope: drover.Scope(strings.TrimSpace(scope)), Sessions: sessions}
		if err := tokens.CheckGrant(grant); err != nil {
			return request, usageError("%w", err)
		}
		request.Grants = append(request.Grants, grant)
	}
	return request, nil
}

func (a *app) tokenListCommand() *cobra.Command {
	return &cobra.Command{
		Use: "list", Short: "List the tokens, without their secrets", Example: "  drover token list", Args: cobra.NoArgs,
		RunE: a.withClient(exitFailed, func(ctx context.Context, client *drover.Client, _ []string) error {
			tokens, err := client.Tokens(ctx)
			return a.printResult(tokens, err, func(out *stream) { printTokens(out, tokens, time.Now()) })
		}),
	}
}

func (a *app) tokenRevokeCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "revoke ID",
		Short:             "End a token, its open requests and the work that it sent",
		Example:           "  drover token revoke k3q7",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.withClient(exitFailed, func(ctx context.Context, client *drover.Client, args []string) error {
			// A secret must stay out of URLs and error messages.
			if strings.Contains(args[0], ".") {
				return usageError("that is not a token's id; `drover token list` shows the ids")
			}
			token, err := client.RevokeToken(ctx, drover.TokenID(args[0]))
			return a.printResult(token, err, func(out *stream) { out.say("Revoked token %s of %s.", token.ID, token.Holder) })
		}),
	}
}

func printTokens(out *stream, tokens []drover.Token, now time.Time) {
	if len(tokens) == 0 {
		out.say("There are no tokens; `drover token create --help` says how to make one.")
		return
	}
	rows := []row{heading(out, "ID", "HOLDER", "STATE", "SCOPES")}
	for _, token := range tokens {
		state := out.paint(good, "valid until "+tokenTime(token.ExpiresAt))
		if token.RevokedAt != nil {
			state = out.paint(quiet, "revoked "+tokenTime(*token.RevokedAt))
		} else if token.ExpiresAt.Before(now) {
			state = out.paint(quiet, "expired "+tokenTime(token.ExpiresAt))
		}
		rows = append(rows, row{cells: []string{clean(string(token.ID)), clean(token.Holder), state, clean(grantWords(token.Grants))}})
	}
	out.table(rows)
}

func tokenTime(t time.Time) string { return t.Local().Format("2006-01-02 15:04") }

// grantWords gives, for example, "read, send (api, docs)".
func grantWords(grants []drover.Grant) string {
	var words []string
	for _, grant := range grants {
		word := string(grant.Scope)
		if len(grant.Sessions) > 0 {
			word += " (" + strings.Join(grant.Sessions, ", ") + ")"
		}
		words = append(words, word)
	}
	return strings.Join(words, ", ")
}
