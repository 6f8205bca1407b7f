package cli

import (
	"errors"
	"io/fs"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/audit"
)

// maxSaved is far more than a receipt or a key takes.
const maxSaved = 1 << 20

// A verification is what `audit verify --json` prints.
type verification struct {
	Valid   bool                 `json:"valid"`
	Fault   drover.OptionalText  `json:"fault"`
	Line    *int                 `json:"line"`
	Error   drover.OptionalText  `json:"error"`
	Receipt *drover.AuditReceipt `json:"receipt"`
}

func (a *app) auditVerifyCommand() *cobra.Command {
	var eventsPath, receiptPath, keyPath string
	cmd := &cobra.Command{
		Use:   "verify --events FILE --receipt FILE --key FILE",
		Short: "Check an export against its receipt",
		Long: `Check that the key signed the receipt, and that the export has just the events
that it covers. Exits 1 if not, and 2 if a file cannot be read. Needs no daemon.`,
		Example: "  drover audit verify --events events.jsonl --receipt receipt.json --key key.pem",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if eventsPath == "" || receiptPath == "" || keyPath == "" {
				return usageError("pass --events, --receipt and --key: the files that `drover audit export`, `receipt` and `key` printed")
			}
			receipt, err := verifyFiles(eventsPath, receiptPath, keyPath)
			if fault, ok := errors.AsType[*audit.Fault](err); ok {
				return a.printFault(fault)
			}
			return a.printResult(verification{Valid: true, Receipt: &receipt}, err, func(out *stream) {
				out.say("%s is the trail of %s as signed at %s (events: %d, key: %s).",
					eventsPath, audit.Owner(receipt.Session), receipt.SignedAt.Format(time.RFC3339), receipt.Length, receipt.KeyID)
			})
		},
	}
	cmd.Flags().StringVar(&eventsPath, "events", "", "the `FILE` that audit export printed")
	cmd.Flags().StringVar(&receiptPath, "receipt", "", "the `FILE` that audit receipt printed")
	cmd.Flags().StringVar(&keyPath, "key", "", "the `FILE` that audit key printed")
	return cmd
}

func verifyFiles(eventsPath, receiptPath, keyPath string) (none drover.AuditReceipt, err error) {
	export, err := os.Open(eventsPath)
	if err != nil {
		return none, unreadable("--events", eventsPath, err)
	}
	defer export.Close()
	savedReceipt, err := readSaved("--receipt", receiptPath)
	if err != nil {
		return none, err
	}
	savedKey, err := readSaved("--key", keyPath)
	if err != nil {
		return none, err
	}
	key, err := audit.ParseKey(savedKey)
	if err != nil {
		return none, notAsPrinted("key", keyPath, err)
	}

	receipt, err := audit.Verify(export, savedReceipt, key)
	if _, isFault := errors.AsType[*audit.Fault](err); err == nil || isFault {
		return receipt, err
	}
	if errors.Is(err, audit.ErrNotAReceipt) {
		return none, notAsPrinted("receipt", receiptPath, err)
	}
	return none, unreadable("--events", eventsPath, err)
}

func (a *app) printFault(fault *audit.Fault) error {
	a.screen.line(a.screen.paint(bad, "not verified:") + " " + clean(fault.Error()))
	result := verification{Fault: drover.OptionalText(fault.Kind), Error: drover.OptionalText(fault.Error())}
	if fault.Line > 0 {
		result.Line = &fault.Line
	}
	return a.endWith(result, exitFailed)
}

func readSaved(flag, path string) (string, error) {
	saved, err := readFile(path, maxSaved)
	if err != nil {
		return "", unreadable(flag, path, err)
	}
	return saved, nil
}

func unreadable(flag, path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return usageError("cannot read %s %s: %v", flag, path, err)
}

func notAsPrinted(command, path string, err error) error {
	return usageError("%s: %v; pass what `drover audit %s` printed", path, err, command)
}
