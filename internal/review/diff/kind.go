package diff

import (
	"path"
	"slices"
	"strings"
)

// A kind is the part that a file plays in a project.
type kind int

const (
	other kind = iota // settings, data and styles
	prose
	picture
	derived // generated or vendored
	test
	source
)

func kindOf(name string) kind {
	base, ext := path.Base(name), strings.ToLower(path.Ext(name))
	stem := strings.TrimSuffix(base, path.Ext(base))
	folders := strings.Split(strings.ToLower(path.Dir(name)), "/")
	under := func(names string) bool {
		return slices.ContainsFunc(folders, func(folder string) bool { return among(folder, names) })
	}
	switch {
	case under("testdata fixtures __snapshots__ __fixtures__"):
		return test
	case among(ext, ".md .mdx .markdown .rst .adoc .asciidoc .org .rdoc"),
		ext == ".txt" && under("doc docs") && !strings.HasPrefix(stem, "requirements") && stem != "CMakeLists",
		among(strings.ToUpper(stem), "README LICENSE LICENCE COPYING NOTICE AUTHORS CHANGELOG CHANGES NEWS CONTRIBUTING") &&
			(ext == ".txt" || ext == "" && stem == strings.ToUpper(stem)):
		return prose
	case among(ext, ".png .jpg .jpeg .gif .svg .webp"):
		return picture
	case under("vendor node_modules third_party dist generated"), base == "go.sum",
		endsWith(base, ".lock -lock.json -lock.yaml .min.js .min.css .map .pb.go _pb2.py _gen.go .gen.go _generated.go"):
		return derived
	case under("test tests __tests__ e2e"), strings.HasPrefix(base, "test_"), stem == "conftest",
		endsWith(stem, "_test _spec .test .spec Test Tests"):
		return test
	case among(ext, `.go .rs .py .rb .js .jsx .mjs .cjs .ts .tsx .mts .vue .svelte .java .kt .scala .groovy .cs .fs .swift .m .mm
		.c .h .cc .cpp .cxx .hpp .php .pl .lua .ex .exs .erl .hs .ml .clj .dart .zig .r .jl .sol .sh .bash .zsh .ps1 .sql`):
		return source
	}
	return other
}

// among reports whether s is one of the words.
func among(s, words string) bool {
	return slices.Contains(strings.Fields(words), s)
}

// endsWith reports whether s ends with one of the words.
func endsWith(s, words string) bool {
	return slices.ContainsFunc(strings.Fields(words), func(word string) bool { return strings.HasSuffix(s, word) })
}

// isRemark reports whether a line of code, without its indent, is empty or a comment.
func isRemark(code string) bool {
	return code == "" || code == "#" || code == "*" ||
		slices.ContainsFunc([]string{"//", "/*", "*/", "* ", "# ", "-- ", "<!--"}, func(start string) bool {
			return strings.HasPrefix(code, start)
		})
}
