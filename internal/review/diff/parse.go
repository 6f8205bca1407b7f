package diff

import (
	"strconv"
	"strings"
)

const fileStart = "diff --git "

// Parse reads a patch with git's headers and the prefixes a/ and b/. It takes
// any text, and keeps what it does not understand for [Diff.Split].
func Parse(patch string) Diff {
	var d Diff
	for _, text := range cutBefore(patch, fileStart) {
		s := parseSection(text)
		d.sections = append(d.sections, s)
		switch last := len(d.Files) - 1; {
		case s.Path == "":
		case last >= 0 && d.Files[last].Path == s.Path:
			d.Files[last].NewMode = s.NewMode
			d.Files[last].Added += s.Added
			d.Files[last].Removed += s.Removed
			d.Files[last].Binary = d.Files[last].Binary || s.Binary
		default:
			d.Files = append(d.Files, s.File)
		}
	}
	return d
}

// cutBefore cuts text before each line that starts with prefix. A file's content
// cannot pass for one, since each of its lines starts with a sign or a space.
func cutBefore(text, prefix string) (pieces []string) {
	for text != "" {
		end := len(text)
		if i := strings.Index(text, "\n"+prefix); i >= 0 {
			end = i + 1
		}
		pieces, text = append(pieces, text[:end]), text[end:]
	}
	return pieces
}

func parseSection(text string) section {
	s := section{text: text}
	if !strings.HasPrefix(text, fileStart) {
		return s
	}
	pieces := cutBefore(text, "@@ -")
	s.header = pieces[0]
	s.File = parseHeader(s.header)
	for _, piece := range pieces[1:] {
		h := parseHunk(piece)
		for line := range strings.Lines(h.body) {
			inOld, inNew := sides(line)
			h.newLines += inNew
			if inOld != inNew {
				s.Removed, s.Added = s.Removed+inOld, s.Added+inNew
			}
		}
		s.hunks = append(s.hunks, h)
	}
	return s
}

func parseHeader(header string) (f File) {
	for line := range strings.SplitSeq(header, "\n") {
		kind, rest, _ := strings.Cut(line, " ")
		switch word, name, _ := strings.Cut(rest, " "); {
		case kind == "diff":
			// Both names are the same unless a later line gives them, so the second starts halfway.
			f.Path = strings.TrimPrefix(unquote(strings.TrimPrefix(name[len(name)/2:], " ")), "b/")
		case (kind == "rename" || kind == "copy") && word == "from":
			f.OldPath = unquote(name)
		case (kind == "rename" || kind == "copy") && word == "to":
			f.Path = unquote(name)
		case kind == "old", kind == "deleted":
			f.OldMode = strings.TrimPrefix(name, "mode ")
		case kind == "new":
			f.NewMode = strings.TrimPrefix(name, "mode ")
		case kind == "Binary", line == "GIT binary patch":
			f.Binary = true
		}
	}
	return f
}

// unquote undoes git's quoting, whose escapes are all Go's too.
func unquote(name string) string {
	if strings.HasPrefix(name, `"`) {
		if plain, err := strconv.Unquote(name); err == nil {
			return plain
		}
	}
	return name
}

func parseHunk(text string) hunk {
	first, body, _ := strings.Cut(text, "\n")
	ranges, heading, _ := strings.Cut(strings.TrimPrefix(first, "@@ -"), " @@")
	before, after, _ := strings.Cut(ranges, " +")
	return hunk{text: text, body: body, old: firstLine(before), new: firstLine(after), heading: heading}
}

// firstLine reads a range such as 12,3. An empty range is named by the line before it.
func firstLine(span string) int {
	start, count, _ := strings.Cut(span, ",")
	line, _ := strconv.Atoi(start)
	if count == "0" {
		return line + 1
	}
	return line
}
