package dist

import (
	"fmt"
	"slices"
	"strings"

	"github.com/drover-sh/drover/internal/sys/version"
)

const mainPackage = "./cmd/drover"

// A Platform is a GOOS and a GOARCH. Debian's names for these architectures are Go's.
type Platform struct{ OS, Arch string }

func (p Platform) String() string { return p.OS + "/" + p.Arch }

// ParsePlatforms reads names such as linux/amd64, and puts them in a fixed order.
func ParsePlatforms(names []string) (platforms []Platform, err error) {
	known := []string{"darwin/amd64", "darwin/arm64", "linux/amd64", "linux/arm64"}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("%q is not a platform of drover's; choose from %s", name, strings.Join(known, " "))
		}
		system, arch, _ := strings.Cut(name, "/")
		platforms = append(platforms, Platform{system, arch})
	}
	return platforms, nil
}

// env also overrules the settings of the builder's that would change the binary.
func (p Platform) env() []string {
	return []string{
		"GOOS=" + p.OS, "GOARCH=" + p.Arch, "CGO_ENABLED=0",
		"GOFLAGS=-mod=readonly", "GOWORK=off", "GOAMD64=v1", "GOARM64=v8.0", "GOFIPS140=off",
	}
}

// Compile is the [Compiler] of a release: static, stripped, and without paths.
func (r Release) Compile(platform Platform, path string) error {
	_, err := output(r.Root, platform.env(), "go", "build", "-trimpath", "-buildvcs=false",
		"-ldflags=-s -w "+version.LinkerFlags(r.Version, r.Commit), "-o", path, mainPackage)
	return err
}
