// Drover supervises coding agents while nobody watches.
package main

import (
	"os"
	_ "time/tzdata" // Reset times name zones that a small system may lack.

	"github.com/drover-sh/drover/internal/agent/codex/hook"
	"github.com/drover-sh/drover/internal/sys/proc"
	"github.com/drover-sh/drover/internal/ui/cli"
)

func main() {
	hook.Main()
	code := cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
	proc.EndSpareKeepers()
	os.Exit(code)
}
