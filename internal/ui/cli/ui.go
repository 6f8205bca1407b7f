package cli

import (
	"context"
	"os"
	"os/exec"
	"runtime"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report/words"
)

func (a *app) uiCommand() *cobra.Command {
	var noOpen, closePage bool
	cmd := &cobra.Command{
		Use:   "ui",
		Short: "Open the web page",
		Long: `Have the daemon serve its web page on loopback, and open a link that signs one
browser in. The link works once, for 10 minutes. The page can run code, so give
the link to nobody. It stays up, across restarts, until "drover ui --close".`,
		Example: "  drover ui\n  drover ui --no-open",
		Args:    cobra.NoArgs,
		RunE: a.withClient(exitFailed, func(ctx context.Context, client *drover.Client, _ []string) error {
			if !closePage {
				return a.openPage(ctx, client, !noOpen)
			}
			revoked, err := client.ClosePage(ctx)
			return a.printResult(revoked, err, func(out *stream) {
				out.say("The page is closed, and %s signed out.", words.Count(len(revoked), "browser"))
			})
		}),
	}
	cmd.Flags().BoolVar(&noOpen, "no-open", false, "only print the link, as for another device")
	cmd.Flags().BoolVar(&closePage, "close", false, "stop serving the page, and sign every browser out")
	return cmd
}

func (a *app) openPage(ctx context.Context, client *drover.Client, inBrowser bool) error {
	link, err := client.OpenPage(ctx)
	if err != nil {
		return err
	}
	err = a.print(link, func(out *stream) {
		out.say("%s", link.URL)
		if link.RemoteURL != "" {
			out.say("%s", link.RemoteURL)
		}
	})
	// A script that reads the link must be the one to use it.
	if inBrowser && !a.json && a.stdout.terminal != nil && remoteURL() == "" && openBrowser(link.URL) {
		a.screen.note("Opening it in your browser. For another device, use `drover ui --no-open`.")
	} else if !a.json {
		a.screen.note("Open it in a browser within 10 minutes. It works once.")
	}
	return err
}

// openBrowser does not wait, since a browser that it starts may run all day.
func openBrowser(url string) bool {
	opener := "open"
	if runtime.GOOS != "darwin" {
		// Without a display, xdg-open would take the link into a text browser.
		if opener = "xdg-open"; os.Getenv("DISPLAY")+os.Getenv("WAYLAND_DISPLAY") == "" {
			return false
		}
	}
	cmd := exec.Command(opener, url)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd.Start() == nil
}
