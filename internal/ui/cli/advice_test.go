package cli

import (
	"go/scanner"
	"go/token"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"
)

// A command that drover suggests must run as it is pasted, so it must exist and have its arguments.
func TestEverySuggestedCommandIsWhole(t *testing.T) {
	suggestion, sources, found := regexp.MustCompile("`drover ([a-z][a-z -]*)`"), os.DirFS("../.."), 0
	err := fs.WalkDir(sources, ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		source, err := fs.ReadFile(sources, path)
		var s scanner.Scanner
		s.Init(token.NewFileSet().AddFile(path, -1, len(source)), source, nil, 0)
		for _, kind, literal := s.Scan(); kind != token.EOF; _, kind, literal = s.Scan() {
			for _, match := range suggestion.FindAllStringSubmatch(literal, -1) {
				found++
				cmd, args, err := Commands().Find(strings.Fields(match[1]))
				if err == nil && !strings.Contains(match[1], " -") {
					err = cmd.ValidateArgs(args)
				}
				if err != nil || match[1] == "resume" {
					t.Errorf("%s suggests %s: %v", path, match[0], err)
				}
			}
		}
		return err
	})
	if err != nil || found == 0 {
		t.Fatalf("found %d suggestions: %v", found, err)
	}
}
