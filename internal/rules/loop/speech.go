package loop

// maxRefrain is the most sentences that one round within a block can have.
const maxRefrain = 16

// A Speech is the text that an agent streams between two calls. It keeps none
// of the text, and how the text is cut into chunks makes no difference. The zero value is ready.
type Speech struct {
	sampler  sampler
	splitter splitter
	drone    drone
	begun    bool
	verdict  Verdict

	// recent is a ring of the latest sentences, of count in all.
	recent [maxRefrain]sentence
	count  int
	// echoes[i] is how many sentences in a row were the same as the one i+1 before them.
	echoes [maxRefrain]int
}

// Write adds a chunk. It returns a Halt, from then until End, once the block itself goes round and round.
func (s *Speech) Write(chunk string) Verdict {
	for i := range len(chunk) {
		c := chunk[i]
		s.begun = s.begun || !isSpace(c)
		s.sampler.add(c)
		if next, ok := s.splitter.add(c); ok && s.verdict.Kind == Pass {
			s.verdict = s.hear(next)
		}
		if s.drone.add(c); s.drone.endless() && s.verdict.Kind == Pass {
			s.verdict = s.droning()
		}
	}
	return s.verdict
}

// CutOff judges a block that ran into the model's token limit. It returns a Halt
// if the block mostly repeated itself, since a continue would only bring more of that.
func (s *Speech) CutOff() Verdict {
	if s.verdict.Kind == Pass && s.drone.prevails() {
		return s.droning()
	}
	return s.verdict
}

func (s *Speech) droning() Verdict { return Verdict{Kind: Halt, Stale: s.drone.stale, Spoken: true} }

// End returns the block as one step, or false if it is blank, and starts a new block.
func (s *Speech) End() (Step, bool) {
	step, ok := Step{kind: spoken, gist: s.sampler.gist()}, s.begun
	*s = Speech{}
	return step, ok
}

func (s *Speech) hear(next sentence) Verdict {
	voiced := next.voiced
	for i := range min(s.count, maxRefrain) {
		size := i + 1
		earlier := s.recent[(s.count-size)%maxRefrain]
		if earlier.hash == next.hash {
			s.echoes[i]++
		} else {
			s.echoes[i] = 0
		}
		if rounds := 1 + s.echoes[i]/size; voiced && rounds >= haltAt {
			return Verdict{Kind: Halt, Cycle: size, Rounds: rounds, Spoken: true}
		}
		voiced = voiced || earlier.voiced
	}
	s.recent[s.count%maxRefrain] = next
	s.count++
	return Verdict{}
}
