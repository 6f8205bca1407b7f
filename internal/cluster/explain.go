package cluster

import (
	"errors"
	"fmt"
	"strings"

	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/sys/text"
)

const causeLength = 300

// Explain words an error from a fleet's database with the next step, and without its URL.
func Explain(settings config.Fleet, err error) error {
	address, urlErr := DatabaseOf(settings).Address()
	if urlErr != nil {
		return urlErr
	}
	cause := err.Error()
	cause = text.Line(cause[strings.LastIndex(cause, "\n")+1:], causeLength) // The driver lists every try.
	switch {
	case errors.Is(err, store.ErrNameInUse):
		return fmt.Errorf("another daemon is up as host %s in %s; give this one another --name, or stop that one", settings.Name, address)
	case errors.Is(err, store.ErrNewerStore):
		return fmt.Errorf("cannot use %s: %w; upgrade drover, and the database stays as it is until then", address, err)
	case errors.Is(err, store.ErrOlderHosts):
		return fmt.Errorf("cannot use %s: %w; stop those, then start them all with this version", address, err)
	case errors.Is(err, store.ErrForeignDatabase), errors.Is(err, store.ErrNotEmpty):
		return fmt.Errorf("cannot use %s: %w; make a new one with `createdb -E UTF8 -T template0 NAME`", address, err)
	case errors.Is(err, store.ErrSharedSessions):
		return fmt.Errorf("cannot use %s: %w; set its pool_mode to session, or connect to PostgreSQL itself", address, err)
	case store.IsLoginRefused(err):
		return fmt.Errorf("PostgreSQL at %s refused the login (%s); check the user and the password, and the server's pg_hba.conf", address, store.WordsOf(err))
	case store.IsNoDatabase(err):
		return fmt.Errorf("PostgreSQL has no database %s; check the name, or make it with `createdb`", address)
	case store.IsNotAllowed(err):
		return fmt.Errorf("cannot use %s (%s); make the user the owner of that database", address, store.WordsOf(err))
	case store.IsAway(err):
		return fmt.Errorf("cannot reach PostgreSQL at %s (%s); check the URL, and that the server is up and listens there", address, cause)
	}
	return fmt.Errorf("cannot use %s: %s; see the server's log", address, cause)
}
