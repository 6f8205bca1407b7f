package loop

// A hash is a running FNV-1a. Unlike the standard library's, it is a plain
// value that takes strings and allocates nothing.
type hash uint64

const (
	blank hash = 14695981039346656037
	prime hash = 1099511628211
)

// A mark is a finished hash. It has 48 bits, which every reader of JSON keeps exact.
type mark uint64

func (h hash) char(c byte) hash { return (h ^ hash(c)) * prime }

func (h hash) text(s string) hash {
	for i := range len(s) {
		h = h.char(s[i])
	}
	return h
}

// field adds s so that it cannot run into its neighbours.
func (h hash) field(s string) hash { return h.text(s).with(hash(len(s))) }

func (h hash) with(other hash) hash { return (h.mixed() ^ other) * prime }

// mixed spreads every bit over the whole, so that hashes can be summed or cut short.
func (h hash) mixed() hash {
	h = (h ^ h>>32) * 0x9e3779b97f4a7c15
	h = (h ^ h>>29) * 0xbf58476d1ce4e5b9
	return h ^ h>>32
}

func (h hash) mark() mark { return mark(h.mixed() >> 16) }
