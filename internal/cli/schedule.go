package cli

import "github.com/spf13/cobra"

func (a *app) scheduleCommand() *cobra.Command { return &cobra.Command{Use: "schedule"} }
