package dist

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A component is somebody else's code in the binary.
type component struct {
	name, root string
	// folders are those of the packages that are linked, which may have terms of their own.
	folders []string
}

// notices has the terms of everything that is linked into a platform's binary.
func (r Release) notices(platform Platform) ([]byte, error) {
	components, err := r.components(platform)
	if err != nil {
		return nil, err
	}
	text := []byte("drover includes the following software, under these terms.\n")
	for _, c := range components {
		terms, err := c.terms()
		if err != nil {
			return nil, err
		}
		for _, f := range terms {
			text = fmt.Appendf(text, "\n%[1]s\n%s: %s\n%[1]s\n\n%[4]s\n", strings.Repeat("=", 79), c.name, f.path, bytes.TrimRight(f.data, "\r\n"))
		}
	}
	return text, nil
}

func (r Release) components(platform Platform) ([]component, error) {
	toolchain, err := output(r.Root, platform.env(), "go", "env", "GOROOT")
	if err != nil {
		return nil, err
	}
	// Homebrew keeps the licence beside GOROOT.
	if _, err := os.Stat(filepath.Join(toolchain, "LICENSE")); err != nil {
		toolchain = filepath.Dir(toolchain)
	}
	listing, err := output(r.Root, platform.env(), "go", "list", "-deps", "-buildvcs=false", "-json=Dir,Module", mainPackage)
	if err != nil {
		return nil, err
	}
	modules := map[string]component{}
	for packages := json.NewDecoder(strings.NewReader(listing)); packages.More(); {
		var p struct {
			Dir    string
			Module *struct {
				Path, Version, Dir string
				Main               bool
			}
		}
		if err := packages.Decode(&p); err != nil {
			return nil, err
		}
		if m := p.Module; m != nil && !m.Main {
			modules[m.Path] = component{m.Path + " " + m.Version, m.Dir, append(modules[m.Path].folders, p.Dir)}
		}
	}
	components := []component{{name: "The Go runtime and standard library", root: toolchain}}
	for _, path := range slices.Sorted(maps.Keys(modules)) {
		components = append(components, modules[path])
	}
	return components, nil
}

var termsName = regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice|patents)(-[\w-]+)?(\.md|\.txt)?$`)

// terms looks in the root and on the way down to each linked package.
func (c component) terms() (terms []file, err error) {
	folders := map[string]bool{c.root: true}
	for _, folder := range c.folders {
		for ; len(folder) > len(c.root); folder = filepath.Dir(folder) {
			folders[folder] = true
		}
	}
	for _, folder := range slices.Sorted(maps.Keys(folders)) {
		entries, err := os.ReadDir(folder)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if entry.IsDir() || !termsName.MatchString(entry.Name()) {
				continue
			}
			path := filepath.Join(folder, entry.Name())
			data, err := os.ReadFile(path)
			if err != nil {
				return nil, err
			}
			terms = append(terms, document(path[len(c.root)+1:], data))
		}
	}
	if len(terms) == 0 {
		return nil, fmt.Errorf("%s has no licence file in %s; it cannot be shipped without one", c.name, c.root)
	}
	return terms, nil
}
