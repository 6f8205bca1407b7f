package cli

import "github.com/spf13/cobra"

func (a *app) adoptCommand() *cobra.Command { return &cobra.Command{Use: "adopt"} }
