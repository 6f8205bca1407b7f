package web

import (
	"crypto/rand"
	"crypto/sha256"
	"maps"
	"sync"
	"time"
)

const linkLife = 10 * time.Minute

// links are the codes that nobody has used yet. A restart ends them all.
type links struct {
	mu sync.Mutex
	// expiries is keyed by hash, so that the time of a look-up tells nothing.
	expiries map[[sha256.Size]byte]time.Time
}

func (l *links) add(now time.Time) (code string, expires time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.expiries == nil {
		l.expiries = map[[sha256.Size]byte]time.Time{}
	}
	maps.DeleteFunc(l.expiries, func(_ [sha256.Size]byte, expiry time.Time) bool { return !expiry.After(now) })
	code, expires = rand.Text(), now.Add(linkLife)
	l.expiries[sha256.Sum256([]byte(code))] = expires
	return code, expires
}

// use reports whether a code was good, which it never is again.
func (l *links) use(code string, now time.Time) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	key := sha256.Sum256([]byte(code))
	expiry := l.expiries[key]
	delete(l.expiries, key)
	return expiry.After(now)
}

func (l *links) clear() {
	l.mu.Lock()
	defer l.mu.Unlock()
	clear(l.expiries)
}
