package loop

const (
	// maxStretches is how many stretches are remembered, and so the longest round in bytes.
	maxStretches = 4096
	// haltDroneAt is far more than a table or a log with equal lines takes.
	haltDroneAt = 16 << 10
	minDrone    = 128
)

// A drone measures how long a text has gone on with nothing new, whatever its form.
type drone struct {
	// stretch is a hash of the latest 64 bytes, since each earlier one is shifted out.
	stretch hash
	// seen has a bit for each of the known stretches.
	seen  [maxStretches / 8]uint64
	known int
	// stale is how many of the latest bytes, of size in all, ended a known stretch.
	stale, size int
}

func (d *drone) add(c byte) {
	d.size++
	d.stretch = d.stretch<<1 + blank.char(c).mixed()
	place := d.stretch.mixed() % hash(64*len(d.seen))
	bits, bit := &d.seen[place/64], uint64(1)<<(place%64)
	if *bits&bit != 0 {
		d.stale++
		return
	}
	if d.known == maxStretches {
		clear(d.seen[:])
		d.known = 0
	}
	*bits |= bit
	d.known, d.stale = d.known+1, 0
}

func (d *drone) endless() bool { return d.stale >= haltDroneAt }

// prevails reports whether the text ends in repeats that make up most of it.
func (d *drone) prevails() bool { return d.stale >= max(minDrone, d.size/2) }
