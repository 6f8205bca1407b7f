package session

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// These read Markdown.
var (
	listItem = lazily(`^([-*+•]|\(?(\d{1,2}|[a-z])[.):]|option \w+\b)\s*`)
	// quoted matches code and quotations, whose question marks are not the agent's own.
	quoted      = lazily("`[^`]*`" + `|"[^"]*"|“[^”]*”|「[^」]*」|https?://\S*[^\s?]`)
	sentenceEnd = lazily(`[.!?]+\)?(\s+|$)|[。！？؟]+`)
)

// These read one sentence, in small letters.
var (
	questionMark = lazily(`[?？؟][!)]*$`)
	request      = lazily(`\b(please|kindly) (confirm|clarify|choose|pick|decide|specify|advise|provide|share|tell me|reply|answer)\b` +
		`|\b(let me know|tell me) (which|whether|what|where|how you)\b|^(reply|answer) with\b` +
		`|\bi need (you to|to know|your (decision|confirmation|approval|answer|input))\b|\b(awaiting|waiting for) your\b`)
	offer = lazily(`\b(want me to|like me to|do you (also )?want|would you (also )?like|(shall|should) i (also|add|open|commit|push)|` +
		`(should|shall) i .* (too|as well)|if you('d| would)? (like|want|prefer)|(does|is) (this|that) (look|work|sound|what|ok)|(sounds?|looks?) good)\b`)
	// choice marks an offer that the work depends on after all.
	choice     = lazily(`\b(which|or|before i|how (do|would) you|what (do|would) you|where (do|would) you)\b`)
	pleasantry = lazily(`\b(any(thing| other \w+| further \w+) else|anything (more|further)|any (other |more )?(questions|feedback)|what you think|what's next)\b`)
	// aside is what may follow a question without answering it.
	aside = lazily(`^\(|^(i|i'd|i'll|i'm|i've|my|once|if|either|both|otherwise|until|let me know|thanks|just say|the (first|second|former|latter)|options?)\b` +
		`|\b(recommend\w*|would|depends)\b`)
)

// AsksPerson reports whether an agent's final answer ends by asking the person something. An offer of
// more work is only a courtesy if the agent has changed something, and otherwise asks for leave to begin.
func AsksPerson(answer string, changed bool) bool {
	for _, sentence := range slices.Backward(proseOf(answer)) {
		asks, offers := questionMark().MatchString(sentence), offer().MatchString(sentence)
		switch {
		case pleasantry().MatchString(sentence):
		case request().MatchString(sentence), asks && (!offers || choice().MatchString(sentence)):
			return true
		case offers && !changed:
			return true
		case !offers && !aside().MatchString(sentence):
			return false // Any question before this is one that the agent went on to answer.
		}
	}
	return false
}

// proseOf returns the sentences of an answer, in small letters. It leaves out the lists that may be
// the options of a question, and keeps a full stop in place of whatever else is not prose.
func proseOf(answer string) (sentences []string) {
	plain := strings.NewReplacer("**", "", "__", "", "’", "'", "e.g.", "eg", "i.e.", "ie", "vs.", "vs")
	fence, inList := "", false
	for raw := range strings.Lines(strings.ToLower(answer)) {
		line := strings.TrimSpace(plain.Replace(raw))
		switch {
		case fence != "":
			if strings.HasPrefix(line, fence) {
				fence = ""
			}
		case strings.HasPrefix(line, "```"), strings.HasPrefix(line, "~~~"):
			if fence = line[:len(line)-len(strings.TrimLeft(line, line[:1]))]; !inList {
				sentences = append(sentences, ".")
			}
		case strings.Trim(line, "-=*_") == "", line[0] == '|', inList && (raw[0] == ' ' || raw[0] == '\t') && !listItem().MatchString(line):
		case line[0] == '>', strings.HasPrefix(raw, "    ") && !inList, line[0] == '#' && !choice().MatchString(line):
			sentences, inList = append(sentences, "."), false
		default:
			own := splitSentences(line)
			if inList = listItem().MatchString(line) && (line[0] != '*' || strings.HasPrefix(line, "* ")); inList {
				// An item counts only if it ends in a question of its own.
				own = slices.DeleteFunc(own[max(len(own)-1, 0):], func(last string) bool { return !questionMark().MatchString(last) })
			}
			sentences = append(sentences, own...)
		}
	}
	return sentences
}

func splitSentences(line string) (sentences []string) {
	line = strings.NewReplacer("*", "", "_", "").Replace(quoted().ReplaceAllString(line, "x"))
	for line != "" {
		end := len(line)
		if at := sentenceEnd().FindStringIndex(line); at != nil {
			end = at[1]
		}
		if sentence := strings.TrimSpace(line[:end]); strings.ContainsFunc(sentence, unicode.IsLetter) {
			sentences = append(sentences, sentence)
		}
		line = line[end:]
	}
	return sentences
}

// asks reports whether a task's agent has ended its answer with a question.
func (s *step) asks(changed bool) bool {
	return s.Worktree != nil && AsksPerson(s.Work.head().Text, changed)
}
