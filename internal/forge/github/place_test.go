package github_test

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drover-sh/drover/internal/forge"
	"github.com/drover-sh/drover/internal/forge/github"
	"github.com/drover-sh/drover/internal/sys/git"
	"github.com/drover-sh/drover/internal/sys/testtool"
)

// routes reads NAME=URL[>FETCH][,PUSH...][#DEFAULT] for each remote, where FETCH is after insteadOf.
func routes(list string) (all []git.Route) {
	for word := range strings.FieldsSeq(list) {
		var r git.Route
		r.Name, word, _ = strings.Cut(word, "=")
		word, r.Default, _ = strings.Cut(word, "#")
		urls := strings.Split(word, ",")
		r.URL, r.Fetch, _ = strings.Cut(urls[0], ">")
		r.Fetch = cmp.Or(r.Fetch, r.URL)
		if r.Push = urls[1:]; len(r.Push) == 0 {
			r.Push = []string{r.Fetch}
		}
		all = append(all, r)
	}
	return all
}

func TestLocate(t *testing.T) {
	const (
		public     = "https://api.github.com https://github.com/o/n "
		enterprise = "https://ghe.test/api/v3 https://ghe.test/o/n "
		byURL      = "https://github.com/o/n.git"
	)
	for _, c := range []struct{ remotes, api, env, want string }{
		{"r=https://github.com/o/n.git", "", "", public + "r"},
		{"r=https://me:secret@GitHub.com/o/n/", "", "", public + "r"},
		{"r=ssh://git@ssh.github.com:443/o/n.git", "", "", public + "r"},
		{"a=git@other.test:a/b.git b=/srv/a/b.git r=git@github.com:o/n.git", "", "GITHUB_REPOSITORY=a/b", public + "r"},
		{"r=github.com:o/n", "", "GH_HOST=github.com", public + "r"},
		{"a=git@github.com:a/b#base r=git@ghe.test:o/n", "", "GH_HOST=ghe.test", enterprise + "r"},
		{"r=https://ghe.test/o/n", "https://ghe.test/api/v3/", "GITHUB_API_URL=https://other.test", enterprise + "r"},
		{"r=/srv/git/o/n.git", "https://ghe.test", "", enterprise + "r"},
		{"r=file:///srv/o/n", "", "GITHUB_API_URL=https://ghe.test/api/v3", enterprise + "r"},
		{"r=https://co.ghe.com/o/n", "", "GH_HOST=co.ghe.com", "https://api.co.ghe.com https://co.ghe.com/o/n r"},
		{"r=/o/n", "http://127.0.0.1:9", "", "http://127.0.0.1:9/api/v3 http://127.0.0.1:9/o/n r"},
		{"", "", "GITHUB_REPOSITORY=o/n", public + byURL},

		// The order of choice.
		{"origin=github.com:a/b github=github.com:c/d Upstream=github.com:o/n", "", "", public + "Upstream"},
		{"a=github.com:c/d origin=github.com:a/b github=github.com:o/n", "", "", public + "github"},
		{"z=github.com:a/b b=github.com:o/n", "", "", public + "b"},
		{"upstream=github.com:a/b origin=github.com:o/n#base", "", "", public + "origin"},
		{"upstream=github.com:a/b origin=github.com:c/d#o/n", "", "", public + byURL},
		{"upstream=github.com:a/b#base origin=github.com:O/N", "", "GH_REPO=o/n", public + "origin"},
		{"r=https://other.test/o/n", "", "GH_REPO=o/n GITHUB_REPOSITORY=a/b", public + byURL},
		{"", "", "GH_REPO=github.com/o/n GH_HOST=ghe.test", public + byURL},
		{"", "", "GH_REPO=git@github.com:o/n.git", public + byURL},
		{"a=github.com:o/n r=ghe.test:o/n", "", "GH_REPO=https://ghe.test/o/n", enterprise + "r"},
		{"r=/o/n", "http://127.0.0.1:9", "GH_REPO=127.0.0.1:9/o/n", "http://127.0.0.1:9/api/v3 http://127.0.0.1:9/o/n r"},

		// Where a remote leads.
		{"r=gh:o/n>https://github.com/o/n", "", "", public + "r"},
		{"r=https://github.com/a/b>git@github.com:o/n", "", "", public + "r"},
		{"r=https://ghe.test/o/n>/cache/x/n.git", "ghe.test", "", enterprise + "r"},
		{"r=https://github.com/o/n,git@github.com:o/n.git", "", "", public + "r"},
		{"r=https://github.com/o/n,no_push", "", "", public + "r"},
		{"r=https://github.com/o/n,git@github.com:mine/n", "", "", public + byURL},
		{"r=github.com:o/n,github.com:o/n,other.test:o/n", "", "", public + byURL},

		{"a=https://ghe.test/o/n b=https://github.com.other.test/o/n c=https://github.com@other.test/o/n", "", "", "no git remote"},
		{"r=/srv/o/n.git", "", "GITHUB_API_URL=https://api.github.com", "no git remote"},
		{"a=https://github.com/o/n/tree b=https://github.com/../n c=git@github.com:o/n?x", "", "", "no git remote"},
		{"origin=github.com:a/b work=ghe.test:o/n#base", "", "", "remote work, which is not on github.com"},
		{"r=github.com:o/n#what", "", "", "gh repo set-default"},
		{"r=github.com:o/n", "", "GH_REPO=n", "GH_REPO names no repository"},
		{"r=http://ghe.test/o/n", "http://ghe.test", "", "unencrypted"},
		{"r=/o/n", "https://me:secret@ghe.test", "", "not a plain URL"},
	} {
		place, remote, err := github.Locate(t.Context(), routes(c.remotes), c.api, strings.Fields(c.env))
		got := fmt.Sprint(place.APIURL, " ", place.WebURL, " ", remote)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) || strings.Contains(got, "secret") || err == nil && (got != c.want || place.Owner+place.Name != "on") {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestLocateAsksSSHWhatAnAliasMeans(t *testing.T) {
	ssh := testtool.Need(t, "ssh")
	bin := t.TempDir()
	for name, content := range map[string]string{
		"config": "Host work\n  HostName github.com\nHost wall\n  HostName ssh.github.com\nHost lab\n  HostName other.test\n",
		"ssh":    fmt.Sprintf("#!/bin/sh\nexec %q -F %q \"$@\"\n", ssh, filepath.Join(bin, "config")), // It ignores HOME.
	} {
		if err := os.WriteFile(filepath.Join(bin, name), []byte(content), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	for url, want := range map[string]string{
		"git@work:o/n.git": "r", "ssh://git@wall:443/o/n": "r", "https://github.com/o/n,work:o/n": "r",
		"lab:o/n": "", "https://work/o/n": "", "-V:o/n": "",
	} {
		if _, got, err := github.Locate(t.Context(), routes("r="+url), "", []string{"PATH=" + bin}); got != want {
			t.Errorf("%s: got %q, %v", url, got, err)
		}
	}
}

func TestToken(t *testing.T) {
	bin := t.TempDir()
	if err := os.WriteFile(filepath.Join(bin, "gh"), []byte("#!/bin/sh\necho \"$1-$2-$4$GH_TOKEN\"\n"), 0o700); err != nil {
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
		{enterprise, []string{"GH_TOKEN=a", "GITHUB_TOKEN=b"}, "", "set GH_ENTERPRISE_TOKEN, or"},
		{enterprise, []string{"GH_TOKEN=a", "PATH=" + bin}, "auth-token-ghe.test", ""},
		{enterprise, []string{"GITHUB_TOKEN=b", "GITHUB_ACTIONS=true", "GITHUB_SERVER_URL=https://ghe.test"}, "b", ""},
		{enterprise, []string{"GITHUB_TOKEN=b", "GITHUB_ACTIONS=true", "GITHUB_SERVER_URL=https://github.com"}, "", "no token"},
		{"https://api.co.ghe.com", []string{"GH_TOKEN=a", "GH_ENTERPRISE_TOKEN=e"}, "a", ""},
		{public, []string{"GH_ENTERPRISE_TOKEN=e", "PATH=" + bin}, "auth-token-github.com", ""},
		{enterprise, []string{"PATH=" + bin}, "auth-token-ghe.test", ""},
		{public, []string{"PATH=.:"}, "", "set GH_TOKEN, or run `gh auth login --hostname github.com`"},
		{public, []string{"GH_TOKEN=a\r\nHeader: b"}, "", "set it to the token alone"},
	} {
		got, err := github.Token(t.Context(), forge.Place{APIURL: c.api}, c.env)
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
