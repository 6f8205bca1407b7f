package loop

// A talk is blocks of text with no call between them, as when each continue gets the same answer.
type talk struct {
	// Blocks are the latest, oldest first.
	Blocks []gist `json:"blocks"`
	// Echoes[i] is how many blocks in a row were like the one i+1 before them.
	Echoes [maxCycle]int `json:"echoes"`
}

func (t talk) said(block gist) (talk, Verdict) {
	var verdict Verdict
	for i := range t.Echoes {
		size := i + 1
		if size > len(t.Blocks) || !block.like(t.Blocks[len(t.Blocks)-size]) {
			t.Echoes[i] = 0
			continue
		}
		t.Echoes[i]++
		if rounds := 1 + t.Echoes[i]/size; rounds >= haltAt && verdict.Kind == Pass {
			verdict = Verdict{Kind: Halt, Cycle: size, Rounds: rounds, Spoken: true}
		}
	}
	t.Blocks = pushed(t.Blocks, block, maxCycle)
	return t, verdict
}

const (
	samples = 32
	// alike is how many samples must agree. About two words in ten may differ.
	alike = 18
)

// A gist is a block of text in a form that survives light rewording.
type gist struct {
	// Facts covers the numbers, paths and identifiers, which no rewording changes.
	Facts mark `json:"facts"`
	// Words is a MinHash: two samples agree about as often as two texts share a word.
	Words [samples]uint8 `json:"words"`
}

func (g gist) like(other gist) bool {
	agreed := 0
	for i, sample := range g.Words {
		if sample == other.Words[i] {
			agreed++
		}
	}
	return g.Facts == other.Facts && agreed >= alike
}

// A sampler makes a gist from text that comes a byte at a time.
type sampler struct {
	peaks [samples]hash
	facts hash

	word   hash
	inWord bool
	isFact bool
	// joined is set after a character that is part of the word only if the word goes on.
	joined bool
}

func (s *sampler) add(c byte) {
	switch {
	case isAlnum(c) || c >= 0x80:
		s.isFact = s.isFact || s.joined || isDigit(c)
		s.word, s.inWord, s.joined = s.word.char(lower(c)), true, false
	case s.inWord && !s.joined && (c == '.' || c == '/' || c == '_'):
		s.joined = true
	case s.inWord:
		s.endWord()
	}
}

func (s *sampler) endWord() {
	if s.isFact {
		s.facts = s.facts.with(s.word)
	}
	for i := range s.peaks {
		s.peaks[i] = max(s.peaks[i], (s.word + hash(i+1)*prime).mixed())
	}
	s.word, s.inWord, s.isFact, s.joined = 0, false, false, false
}

func (s *sampler) gist() gist {
	if s.inWord {
		s.endWord()
	}
	g := gist{Facts: s.facts.mark()}
	for i, peak := range s.peaks {
		g.Words[i] = uint8(peak)
	}
	return g
}
