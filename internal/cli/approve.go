package cli

import "github.com/spf13/cobra"

func (a *app) approveCommand() *cobra.Command { return &cobra.Command{Use: "approve"} }

func (a *app) denyCommand() *cobra.Command { return &cobra.Command{Use: "deny"} }
