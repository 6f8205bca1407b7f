package cli

import (
	"crypto/x509"
	"errors"
	"os"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/home"
)

// outage is how long a command waits for a daemon on TCP to come back.
const outage = 2 * time.Minute

// remoteURL is set if commands go to a daemon on TCP, which they cannot start.
func remoteURL() string { return os.Getenv("DROVER_URL") }

// connect returns a client for the daemon that the environment names: the one at
// DROVER_URL, or else the home's.
func connect(h home.Home, opts drover.Options) (*drover.Client, error) {
	opts.Home, opts.URL, opts.Token = h.Dir, remoteURL(), os.Getenv("DROVER_TOKEN")
	opts.AllowPlainHTTP, _ = strconv.ParseBool(os.Getenv("DROVER_ALLOW_PLAIN_HTTP")) // Anything unclear is a no.
	if path := os.Getenv("DROVER_CA_FILE"); path != "" && opts.URL != "" {
		certificates, err := os.ReadFile(path)
		if err != nil {
			return nil, usageError("cannot read DROVER_CA_FILE (%v); check the path", err)
		}
		if opts.RootCAs = x509.NewCertPool(); !opts.RootCAs.AppendCertsFromPEM(certificates) {
			return nil, usageError("DROVER_CA_FILE %s holds no certificate; give it one in PEM", path)
		}
	}
	client, err := drover.NewClient(opts)
	switch {
	case errors.Is(err, drover.ErrPlainHTTP):
		return nil, usageError("%v in DROVER_URL, or set DROVER_ALLOW_PLAIN_HTTP=1 on a network that you trust", err)
	case err != nil:
		return nil, usageError("%v (see DROVER_URL and DROVER_TOKEN)", err)
	}
	return client, nil
}

// clientHome is [findHome], except that a client of DROVER_URL needs none.
func clientHome() (home.Home, error) {
	h, err := findHome()
	if remoteURL() != "" {
		return h, nil
	}
	return h, err
}

// passiveClient returns a client that never starts a daemon.
func passiveClient() (*drover.Client, home.Home, error) {
	h, err := clientHome()
	if err != nil {
		return nil, h, err
	}
	client, err := connect(h, drover.Options{})
	return client, h, err
}

// withPassiveClient gives a subcommand a client that starts no daemon.
func withPassiveClient(action daemonAction) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, _ []string) error {
		client, h, err := passiveClient()
		if err != nil {
			return err
		}
		defer client.Close()
		return action(cmd.Context(), client, h)
	}
}
