package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"math"

	"github.com/spf13/cobra"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/audit"
)

func (a *app) auditCommand() *cobra.Command {
	return parentCommand("audit", "Export, sign and verify the audit trail",
		a.auditExportCommand(), a.auditReceiptCommand(), a.auditKeyCommand(), a.auditVerifyCommand())
}

func (a *app) auditExportCommand() *cobra.Command {
	var ofDaemon bool
	var receiptPath string
	cmd := &cobra.Command{
		Use:   "export (SESSION | --daemon | --receipt FILE)",
		Short: "Print a trail as OCSF events, one a line",
		Long: `Print a trail as OCSF events, one a line. While a session is at work, take the
receipt first and pass it here, so that the two end at the same event.`,
		Example:           "  drover audit receipt api > receipt.json\n  drover audit export --receipt receipt.json > events.jsonl",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeSessions,
		RunE: a.withClient(exitFailed, func(ctx context.Context, client *drover.Client, args []string) error {
			if receiptPath != "" {
				return a.exportForReceipt(ctx, client, receiptPath, args, ofDaemon)
			}
			session, err := trailName(args, ofDaemon)
			if err == nil {
				_, err = a.printTrail(trail(ctx, client, session), math.MaxInt64)
			}
			return err
		}),
	}
	addDaemonTrailFlag(cmd, &ofDaemon)
	cmd.Flags().StringVar(&receiptPath, "receipt", "", "print just the events that the receipt in `FILE` covers")
	return cmd
}

func (a *app) exportForReceipt(ctx context.Context, client *drover.Client, path string, args []string, ofDaemon bool) error {
	saved, err := readSaved("--receipt", path)
	if err != nil {
		return err
	}
	receipt, err := audit.ParseReceipt(saved)
	if err != nil {
		return notAsPrinted("receipt", path, err)
	}
	if len(args) > 0 || ofDaemon {
		if session, err := trailName(args, ofDaemon); err != nil {
			return err
		} else if session != receipt.Session {
			return usageError("%s is a receipt for %s, not for %s; name only one of them", path, audit.Owner(receipt.Session), audit.Owner(session))
		}
	}
	printed, err := a.printTrail(trail(ctx, client, receipt.Session), receipt.Length)
	if err == nil && printed < receipt.Length {
		return fmt.Errorf("the trail has only %d of the receipt's %d events; check that this daemon signed it", printed, receipt.Length)
	}
	return err
}

func (a *app) printTrail(events iter.Seq2[json.RawMessage, error], limit int64) (printed int64, err error) {
	for event, err := range events {
		if err != nil && printed > 0 {
			return printed, fmt.Errorf("the export is cut off after %d events, so make it again: %w", printed, err)
		} else if err != nil || printed >= limit {
			return printed, err
		}
		if err := a.printSigned(event); err != nil {
			return printed, err
		}
		if printed++; printed == limit {
			break
		}
	}
	return printed, nil
}

// printSigned keeps every field of some JSON, known or not.
func (a *app) printSigned(data []byte) error {
	if a.stdout.line(audit.ASCII(data)); a.stdout.err != nil {
		return fmt.Errorf("cannot write the output: %w", a.stdout.err)
	}
	return nil
}

func (a *app) auditReceiptCommand() *cobra.Command {
	var ofDaemon bool
	cmd := &cobra.Command{
		Use:               "receipt (SESSION | --daemon)",
		Short:             "Sign a trail as it stands",
		Long:              "Print a signed receipt for a trail's head, length, totals and last stop reason.\nKeep it where no agent can write.",
		Example:           "  drover audit receipt api > receipt.json",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeSessions,
		RunE: a.withClient(exitFailed, func(ctx context.Context, client *drover.Client, args []string) error {
			session, err := trailName(args, ofDaemon)
			if err != nil {
				return err
			}
			receipt, err := trailReceipt(ctx, client, session)
			if err != nil {
				return err
			}
			if a.json {
				return a.printSigned(receipt.Raw)
			}
			var indented bytes.Buffer
			if err := json.Indent(&indented, receipt.Raw, "", "  "); err != nil {
				return err
			}
			return a.printSigned(indented.Bytes())
		}),
	}
	addDaemonTrailFlag(cmd, &ofDaemon)
	return cmd
}

func (a *app) auditKeyCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "key",
		Short:   "Print the public key that checks receipts",
		Example: "  drover audit key > key.pem",
		Args:    cobra.NoArgs,
		RunE: a.withClient(exitFailed, func(ctx context.Context, client *drover.Client, _ []string) error {
			key, err := client.AuditKey(ctx)
			return a.printResult(key, err, func(out *stream) { out.write(clean(key.PublicKey)) })
		}),
	}
}

func addDaemonTrailFlag(cmd *cobra.Command, ofDaemon *bool) {
	cmd.Flags().BoolVar(ofDaemon, "daemon", false, "use the daemon's own trail: tokens, and refusals that name no session")
}

// trailName is empty for the daemon's trail.
func trailName(args []string, ofDaemon bool) (string, error) {
	switch {
	case ofDaemon && len(args) == 0:
		return "", nil
	case !ofDaemon && len(args) == 1 && args[0] != "":
		return args[0], nil
	}
	return "", usageError("name one session, or pass --daemon; `drover status --all` lists the sessions")
}

func trail(ctx context.Context, client *drover.Client, session string) iter.Seq2[json.RawMessage, error] {
	if session == "" {
		return client.DaemonAudit(ctx)
	}
	return client.Audit(ctx, session)
}

func trailReceipt(ctx context.Context, client *drover.Client, session string) (drover.AuditReceipt, error) {
	if session == "" {
		return client.DaemonAuditReceipt(ctx)
	}
	return client.AuditReceipt(ctx, session)
}
