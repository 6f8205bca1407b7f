package cli

import "github.com/spf13/cobra"

func (a *app) auditCommand() *cobra.Command {
	return parentCommand("audit", "Export, sign and verify the audit trail")
}
