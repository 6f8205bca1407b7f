package cli

import "github.com/spf13/cobra"

func (a *app) findingsCommand() *cobra.Command {
	return parentCommand("findings", "Run the pure functions of a review on JSON")
}
