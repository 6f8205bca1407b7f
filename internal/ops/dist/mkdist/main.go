// Mkdist builds a release of the checkout that it is run in. See `make dist`.
package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/drover-sh/drover/internal/ops/dist"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "mkdist:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) < 3 {
		return errors.New("name a folder, nfpm and a platform; use `make dist PLATFORMS=linux/amd64`")
	}
	platforms, err := dist.ParsePlatforms(args[2:])
	if err != nil {
		return err
	}
	release, err := dist.Describe(".")
	if err != nil {
		return err
	}
	release.NFPM = args[1]
	return release.Make(args[0], platforms, release.Compile, os.Stdout)
}
