// Package scripted is a real ACP agent with no model. It does what a script
// says, for the demo and for tests.
//
// # Scripts
//
// A script has one step a line. A prompt brings its own on the lines that
// start with "!":
//
//	!say Looking.
//	!fail 529 Overloaded
//	!say Done.
//
// Otherwise, or with --ignore-steps, it gets the steps under the first heading
// of the --script file whose text is in its first line, or else anywhere in it:
//
//	# fix the tests
//	run go test ./...
//	say They pass.
//
// A prompt with neither takes up the conversation's unfinished script. If
// there is none it gets the steps under the heading "# *", or else is answered
// "echo: " and its own text. A prompt with a step that cannot be read is refused
// as invalid params. The command /compact is acknowledged, and leaves the script
// where it was.
//
// # Steps
//
//	say TEXT           stream TEXT, on a new line if it follows another say
//	think [TEXT]       send a thought
//	tool KIND TITLE    ask to use a tool of an ACP kind, and report a result
//	unasked KIND TITLE the same without asking
//	run SHELL          ask, then run SHELL with sh in the session's directory
//	answer SHELL       run SHELL there unseen, on the latest prompt, and say its output
//	call TOOL JSON     ask, then call a tool of the session's first MCP server, and say its result
//	usage TOKENS COST  spend COST dollars now, and TOKENS in the next response
//	loop STEPS         go back that many steps, again and again, until cancelled
//	pause DURATION     wait that long
//	await FILE         wait until FILE exists, in the session's directory if relative
//	hang               wait until cancelled
//	freeze             wait for ever, even if cancelled
//	fail CODE TEXT     end the turn with a JSON-RPC error
//	limit DURATION     end the turn with a usage limit that resets that far ahead
//	stop REASON        end the turn with an ACP stop reason, such as refusal
//	exit CODE          end the process
//	garbage            write lines that are not protocol
//	flood BYTES        write that much to stderr
//	big BYTES          report, unasked, a tool result of that size on one line
//
// A tool's TITLE is also its argument: the command of execute, the path of read,
// edit, delete and move, the query of search and the URL of fetch. Its result is
// "ok", or what follows " => " on its line. An edit whose result is "OLD ~> NEW"
// reports that diff, with \n for a line's end. When a tool is denied, the agent says
// "Denied: TITLE" and goes on, in a loop too. This costs a cent a round:
//
//	!usage 0 0.01
//	!tool execute go test ./... => FAIL
//	!loop 2
//
// An answer's SHELL reads the prompt on stdin. If it exits with a failure, the
// turn ends with an error whose text is its stderr.
//
// Only a loop repeats a step. Whatever ends a turn, be it a step, a cancel or a
// kill, the script is taken up at the next one, though a cancel also leaves the
// loop that it finds the script in. Output that leads straight to a wait counts
// as one step with it, so a test that sees the output and then cuts the turn
// short knows that the wait is over.
//
// # State
//
// With --state DIR, conversations and their scripts outlive the process, and
// session/load replays them. Each prompt is also appended to DIR/prompts.jsonl
// before any output; see [Prompts]. Any model may be chosen but "unknown".
package scripted
