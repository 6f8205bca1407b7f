package github_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drover-sh/drover/internal/github"
)

func TestLocate(t *testing.T) {
	const (
		public     = "https://api.github.com https://github.com/o/n"
		enterprise = "https://ghe.test/api/v3 https://ghe.test/o/n"
	)
	for _, c := range []struct{ remotes, api, env, want string }{
		{"https://github.com/o/n.git", "", "", public + " 0"},
		{"https://me:secret@GitHub.com/o/n/", "", "", public + " 0"},
		{"ssh://git@ssh.github.com:443/o/n.git", "", "", public + " 0"},
		{"git@other.test:a/b.git /srv/a/b.git git@github.com:o/n.git", "", "GH_REPO=a/b", public + " 2"},
		{"github.com:o/n", "", "GH_HOST=github.com", public + " 0"},
		{"git@github.com:a/b git@ghe.test:o/n", "", "GH_HOST=ghe.test", enterprise + " 1"},
		{"https://ghe.test/o/n", "https://ghe.test/api/v3/", "GITHUB_API_URL=https://other.test", enterprise + " 0"},
		{"/srv/git/o/n.git", "https://ghe.test", "", enterprise + " 0"},
		{"file:///srv/o/n", "", "GITHUB_API_URL=https://ghe.test/api/v3", enterprise + " 0"},
		{"https://co.ghe.com/o/n", "", "GH_HOST=co.ghe.com", "https://api.co.ghe.com https://co.ghe.com/o/n 0"},
		{"/o/n", "http://127.0.0.1:9", "", "http://127.0.0.1:9/api/v3 http://127.0.0.1:9/o/n 0"},
		{"https://other.test/a/b", "", "GH_REPO=o/n GITHUB_REPOSITORY=a/b", public + " -1"},
		{"", "", "GH_REPO=github.com/o/n", public + " -1"},
		{"", "", "GITHUB_REPOSITORY=o/n", public + " -1"},

		{"https://ghe.test/o/n https://github.com.other.test/o/n https://github.com@other.test/o/n", "", "", "no git remote"},
		{"/srv/o/n.git", "", "GITHUB_API_URL=https://api.github.com", "no git remote"},
		{"https://github.com/o/n/tree https://github.com/../n git@github.com:o/n?x", "", "", "no git remote"},
		{"", "", "GH_REPO=other.test/o/n", "names no repository on github.com"},
		{"http://ghe.test/o/n", "http://ghe.test", "", "unencrypted"},
		{"/o/n", "https://me:secret@ghe.test", "", "not a plain URL"},
	} {
		place, err := github.Locate(strings.Fields(c.remotes), c.api, strings.Fields(c.env))
		got := fmt.Sprint(place.APIURL, " ", place.WebURL, " ", place.Remote)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) || strings.Contains(got, "secret") || err == nil && place.Owner+place.Name != "on" {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestToken(t *testing.T) {
	bin := t.TempDir()
	if err := os.WriteFile(filepath.Join(bin, "gh"), []byte("#!/bin/sh\necho \"$1-$2-$4\"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Chdir(bin)
	const public, enterprise = "https://api.github.com", "https://ghe.test/api/v3"
	for _, c := range []struct {
		api           string
		env           []string
		want, problem string
	}{
		{public, []string{"GITHUB_TOKEN=b", "GH_TOKEN=old", "GH_TOKEN=a\n", "GH_ENTERPRISE_TOKEN=e"}, "a", ""},
		{public, []string{"GH_TOKEN=", "GITHUB_TOKEN=b", "PATH=" + bin}, "b", ""},
		{enterprise, []string{"GH_TOKEN=a", "GITHUB_ENTERPRISE_TOKEN=e"}, "e", ""},
		{enterprise, []string{"GH_TOKEN=a"}, "a", ""},
		{public, []string{"GH_ENTERPRISE_TOKEN=e", "PATH=" + bin}, "auth-token-github.com", ""},
		{enterprise, []string{"PATH=" + bin}, "auth-token-ghe.test", ""},
		{public, []string{"PATH=.:"}, "", "set GH_TOKEN, or run `gh auth login --hostname github.com`"},
		{public, []string{"GH_TOKEN=a\r\nHeader: b"}, "", "set it to the token alone"},
	} {
		got, err := github.Token(t.Context(), github.Place{APIURL: c.api}, c.env)
		if got != c.want {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
		if c.problem != "" {
			wantError(t, err, c.problem)
		}
	}
	for name, want := range map[string]bool{"GH_TOKEN": true, "GITHUB_ENTERPRISE_TOKEN": true, "GH_HOST": false} {
		if dropped := len(github.WithoutTokens([]string{name + "=x"})) == 0; dropped != want {
			t.Errorf("that %s is dropped is not %t", name, want)
		}
	}
}
