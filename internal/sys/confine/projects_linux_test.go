package confine_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/drover-sh/drover/internal/sys/assert"
)

// A project depends on one package, which the person's settings say to get from a registry on loopback.
type project struct {
	name  string
	tools []string
	// prepare writes the project and those settings. It returns what the registry serves, by path.
	prepare func(w *world, registry string) files
	// first builds and tests in the person's checkout, and second fetches in another task's.
	first, second string
}

type files map[string]string

// archive is in the name of the file that a warm cache saves from being downloaded.
const archive = "1.0.0"

var projects = []project{
	{"go", []string{"go"}, prepareGo, `go mod tidy; go test -vet=off -ldflags=-s . | grep ^ok`, `go build .`},
	{"npm", []string{"npm"}, prepareNPM, `npm install-test | grep 'answer 42'`, `npm ci; test -f node_modules/dep/index.js`},
	{
		"python",
		[]string{"python3", "pip3"},
		preparePython,
		`python3 -m venv --without-pip --system-site-packages .venv; .venv/bin/python -m pip install dep; .venv/bin/python -m unittest test_app`,
		`python3 -m pip download dep`,
	},
	{"cargo", []string{"cargo", "cc"}, prepareCargo, `cargo test --lib | grep '1 passed'`, `cargo fetch`},
}

func (p project) test(w *world) {
	w.needs(p.tools...)
	var served files
	var downloads, logins atomic.Int32
	registry := httptest.NewUnstartedServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		content, found := served[r.URL.Path]
		if r.Header.Get("Authorization") != "" {
			logins.Add(1)
		}
		if !found {
			http.NotFound(out, r)
			return
		} else if strings.Contains(r.URL.Path, archive) && !strings.HasSuffix(r.URL.Path, ".mod") {
			downloads.Add(1)
			out.Header().Set("Cache-Control", "max-age=3600")
		}
		_, _ = out.Write([]byte(content))
	}))
	served = p.prepare(w, "http://"+registry.Listener.Addr().String())
	registry.Start()
	defer registry.Close()
	w.write("project/.gitignore", "node_modules\n.venv\ntarget\n")
	w.person(newRepository)
	w.passes(w.inProject(), p.first+"; git add .; git commit -qm locked")
	w.passes(w.worktree("second"), p.second)
	if downloads.Load() != 1 || logins.Load() != 0 {
		w.Errorf("two tasks made %d downloads and %d logins, want 1 and 0", downloads.Load(), logins.Load())
	}
}

func prepareGo(w *world, registry string) files {
	w.write(".config/go/env", "GOPROXY="+registry+"\nGOSUMDB=off\nCGO_ENABLED=0\n")
	w.write(".config/go/telemetry/mode", "off")
	w.write("project/go.mod", "module app\ngo 1.21\nrequire example.com/dep v1.0.0\n")
	w.write("project/app.go", "package app\nimport \"example.com/dep\"\nconst answer = dep.Answer\n")
	w.write("project/app_test.go", "package app\nimport \"testing\"\nfunc TestAnswer(t *testing.T) { if answer != 42 { t.Fail() } }\n")
	seeds, err := os.ReadDir(goSeed)
	assert.NoError(w.T, err)
	for _, seed := range seeds {
		dir := w.path(".cache/drover/agents/go-build/" + seed.Name()[:2])
		assert.NoError(w.T, cmp.Or(os.MkdirAll(dir, 0o700), os.Symlink(filepath.Join(goSeed, seed.Name()), filepath.Join(dir, seed.Name()))))
	}
	return files{
		"/example.com/dep/@v/v1.0.0.mod": "module example.com/dep\n",
		"/example.com/dep/@v/v1.0.0.zip": w.zip(files{"example.com/dep@v1.0.0/dep.go": "package dep\nconst Answer = 42\n"}),
	}
}

func prepareNPM(w *world, registry string) files {
	w.write(".npmrc", fmt.Sprintf("registry=%s/\n%s/:_authToken=%s\naudit=false\nupdate-notifier=false\n", registry, strings.TrimPrefix(registry, "http:"), secret))
	w.setenv("npm_config_userconfig=" + w.path(".npmrc")) // It is set when npx starts drover.
	w.write("project/package.json", `{"name": "app", "dependencies": {"dep": "1.0.0"}, "scripts": {"test": "node -p \"'answer ' + require('dep')\""}}`)
	const manifest = `"name": "dep", "version": "1.0.0"`
	return files{
		"/dep":           fmt.Sprintf(`{"name": "dep", "versions": {"1.0.0": {%s, "dist": {"tarball": "%s/dep-1.0.0.tgz"}}}}`, manifest, registry),
		"/dep-1.0.0.tgz": w.tgz(files{"package/package.json": "{" + manifest + "}", "package/index.js": "module.exports = 42"}),
	}
}

func preparePython(w *world, registry string) files {
	w.write(".config/pip/pip.conf", "[global]\nindex-url = "+registry+"\ntrusted-host = 127.0.0.1\ndisable-pip-version-check = true\n")
	w.write("project/test_app.py", "import dep, unittest\nclass Test(unittest.TestCase):\n  def test(self): assert dep.answer == 42\n")
	const wheel = "/dep-1.0.0-py3-none-any.whl"
	return files{
		"/dep/": `<!DOCTYPE html><a href="` + wheel + `">dep</a>`,
		wheel: w.zip(files{
			"dep.py":                       "answer = 42\n",
			"dep-1.0.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: dep\nVersion: 1.0.0\n",
			"dep-1.0.0.dist-info/WHEEL":    "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
			"dep-1.0.0.dist-info/RECORD":   "",
		}),
	}
}

// prepareCargo keeps the index in git, since Debian's Cargo knows no other kind.
func prepareCargo(w *world, registry string) files {
	crate := w.tgz(files{
		"dep-1.0.0/Cargo.toml": "[package]\nname = 'dep'\nversion = '1.0.0'\n", "dep-1.0.0/src/lib.rs": "pub const ANSWER: u8 = 42;",
	})
	w.write("index/config.json", `{"dl": "`+registry+`"}`)
	w.write("index/3/d/dep", fmt.Sprintf(`{"name": "dep", "vers": "1.0.0", "deps": [], "features": {}, "cksum": "%x"}`, sha256.Sum256([]byte(crate))))
	w.person("cd ~/index; " + newRepository)
	w.write(".cargo/config.toml", "[source.crates-io]\nreplace-with = 'mirror'\n[source.mirror]\nregistry = 'file://"+w.path("index")+"'\n")
	w.write("project/Cargo.toml", "[package]\nname = 'app'\nversion = '0.1.0'\nedition = '2021'\n[dependencies]\ndep = '1'\n")
	w.write("project/src/lib.rs", "#[test] fn answer() { assert_eq!(dep::ANSWER, 42) }")
	return files{"/dep/1.0.0/download": crate}
}

func (w *world) zip(f files) string {
	var packed bytes.Buffer
	out := zip.NewWriter(&packed)
	for name, content := range f {
		file, err := out.Create(name)
		assert.NoError(w.T, err)
		_, _ = file.Write([]byte(content)) // Closing fails too.
	}
	assert.NoError(w.T, out.Close())
	return packed.String()
}

func (w *world) tgz(f files) string {
	var packed bytes.Buffer
	compressed := gzip.NewWriter(&packed)
	out := tar.NewWriter(compressed)
	for name, content := range f {
		assert.NoError(w.T, out.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(content))}))
		_, _ = out.Write([]byte(content)) // Closing fails too.
	}
	assert.NoError(w.T, cmp.Or(out.Close(), compressed.Close()))
	return packed.String()
}
