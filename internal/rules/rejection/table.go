// Package rejection is the one writer and the one reader of rejections.
package rejection

import "github.com/drover-sh/drover"

// An entry places a kind in its category and words it.
type entry struct {
	category drover.RejectionCategory
	verdict  drover.RejectionVerdict
	cause    string
	remedy   string
}

const (
	noVerdict drover.RejectionVerdict = ""
	failure                           = drover.VerdictFailure

	thenRetry    = ", then use `drover retry {message}`"
	sendAgain    = "use `drover retry {message}` to send it again"
	mendAndRetry = "mend that" + thenRetry
	newSession   = "send the message to a new session"
	seeLog       = "see the daemon's log" + thenRetry
)

// place has no default case, so that the linter reports a kind that is missing.
func place(kind drover.RejectionKind) (e entry, known bool) {
	const (
		withdrawn   = drover.CategoryWithdrawn
		undelivered = drover.CategoryUndelivered
		startFailed = drover.CategoryStartFailed
		content     = drover.CategoryContent
		transport   = drover.CategoryTransport
	)
	switch kind {
	case drover.RejectedCancelled:
		e = entry{withdrawn, noVerdict, "The message was withdrawn before it ran", sendAgain}

	case drover.RejectedHostRestarted:
		e = entry{undelivered, noVerdict, "The host restarted before it sent the message", sendAgain}
	case drover.RejectedChatClosed:
		e = entry{undelivered, noVerdict, "The session is closed", newSession}
	case drover.RejectedNotDelivered:
		e = entry{undelivered, noVerdict, "The agent's history shows that the message never arrived", "it is safe to send again under a new id"}
	case drover.RejectedProviderExited:
		e = entry{undelivered, failure, "The agent exited before it was given the message", sendAgain}
	case drover.RejectedHostStopped:
		e = entry{undelivered, failure, "The agent hung while starting and was ended", "check that it starts by hand" + thenRetry}

	case drover.RejectedProviderStartFailed:
		e = entry{startFailed, failure, "The agent exited while starting", mendAndRetry}
	case drover.RejectedStartFailed:
		e = entry{startFailed, failure, "The agent could not be started", mendAndRetry}
	case drover.RejectedRestartFailed:
		e = entry{startFailed, failure, "The agent could not resume the conversation", "use `drover retry {message}`, or " + newSession}
	case drover.RejectedNotSignedIn:
		e = entry{startFailed, failure, "The agent is not signed in", "run it by hand to sign in" + thenRetry}
	case drover.RejectedCLIMissing:
		e = entry{startFailed, failure, "The agent's CLI is missing", "install it, or put it on PATH"}
	case drover.RejectedAgentCommandNotRunnable:
		e = entry{startFailed, failure, "The agent's command cannot be run", "make it executable or correct it in config.toml"}
	case drover.RejectedLaunchFolderMissing:
		e = entry{startFailed, failure, "The session's folder is missing", "create it, or name another with -C in a new session"}
	case drover.RejectedHistoryTooLarge:
		e = entry{startFailed, failure, "The conversation is too large to restore", newSession}
	case drover.RejectedHistoryInOtherAccount:
		e = entry{startFailed, failure, "The conversation belongs to another account", "switch the agent back to that account, or " + newSession}
	case drover.RejectedManagedAccountEnvOverride:
		e = entry{startFailed, failure, "A key in the environment would override the chosen account", "unset it" + thenRetry}
	case drover.RejectedAccountSwitchInProgress:
		e = entry{startFailed, failure, "The account is being switched", "wait for that" + thenRetry}
	case drover.RejectedManagedAccountUnsupported:
		e = entry{startFailed, failure, "This agent cannot use the chosen account", "choose another account in config.toml"}

	case drover.RejectedProviderRejected:
		e = entry{content, failure, "The agent refused the message", "change it and send it again"}
	case drover.RejectedCommandRefused:
		e = entry{content, failure, "The agent refused the slash command", "check its name, or start the prompt with another character"}
	case drover.RejectedAttachmentInvalid:
		e = entry{content, failure, "An attachment cannot be sent", "leave it out, or name its path in the prompt instead"}
	case drover.RejectedAttachmentUnreadable:
		e = entry{content, failure, "An attachment cannot be read", "check its path and permissions"}
	case drover.RejectedEmptyMessage:
		e = entry{content, failure, "The prompt is empty", "say what the agent should do"}

	case drover.RejectedQueueFull:
		e = entry{transport, failure, "The session has too many open messages", "wait for some to end, or use another session"}
	case drover.RejectedWriteFailed:
		e = entry{transport, failure, "The message could not be written to the agent", seeLog}
	case drover.RejectedHostFault:
		e = entry{transport, failure, "A fault in drover kept the message from the agent", seeLog}
	}
	return e, e.category != ""
}

func (e entry) fact(kind drover.RejectionKind) drover.Rejection {
	return drover.Rejection{Kind: kind, Category: e.category, Verdict: e.verdict}
}

// Category returns a kind's category, or "" for a kind that is not known.
func Category(kind drover.RejectionKind) drover.RejectionCategory {
	e, _ := place(kind)
	return e.category
}
