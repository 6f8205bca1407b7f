package render

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/text"
)

const sarifSchema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

// SARIF is a review as a SARIF 2.1.0 log from this version of drover. Deferred
// and rejected findings are suppressed, and fixed ones pass.
func SARIF(r drover.Review, version string) ([]byte, error) {
	run := sarifRun{
		Invocations: []sarifInvocation{invocation(r)},
		Results:     []sarifResult{},
		Properties:  sarifRunProperties{Review: r.ID, Verdict: r.Verdict, Head: r.Head, Rounds: r.Rounds},
	}
	driver := &run.Tool.Driver
	driver.Name, driver.Version = "drover", version
	seen := map[string]int{}
	for _, f := range r.Findings {
		rule, hash := ruleOf(f), fingerprint(f)
		if !slices.Contains(driver.Rules, rule) {
			driver.Rules = append(driver.Rules, rule)
		}
		seen[hash]++
		run.Results = append(run.Results, result(f, rule.ID, fmt.Sprintf("%s:%d", hash, seen[hash])))
	}
	data, err := json.MarshalIndent(sarifLog{Schema: sarifSchema, Version: "2.1.0", Runs: []sarifRun{run}}, "", "  ")
	return append(data, '\n'), err
}

// An empty list of results must not pass for a clean review.
func invocation(r drover.Review) sarifInvocation {
	switch r.Verdict {
	case drover.VerdictClean, drover.VerdictFindingsPresent, drover.VerdictNotConverged:
		return sarifInvocation{Successful: true}
	default:
		why := strings.TrimSpace(fmt.Sprintf("The review is not finished (%s). %s", Verdict(r), r.Detail))
		return sarifInvocation{Notifications: []sarifNotification{{Level: "error", Message: message(why)}}}
	}
}

func ruleOf(f drover.Finding) sarifRule {
	source := text.OneLine(f.Source)
	if strings.HasPrefix(source, "@") {
		return sarifRule{ID: "thread", Description: message("A thread of the pull request")}
	}
	source = cmp.Or(source, "review")
	return sarifRule{ID: source, Description: message("Review: " + source)}
}

// fingerprint leaves out what changes between reviews of the same fault: its line,
// its thread and who saw it first.
func fingerprint(f drover.Finding) string {
	sum := sha256.Sum256([]byte(f.File + "\x00" + strings.ToLower(text.OneLine(f.Summary))))
	return fmt.Sprintf("%x", sum[:16])
}

func result(f drover.Finding, rule, fingerprint string) sarifResult {
	words := []string{cmp.Or(f.Summary, "No summary was given."), f.Recommendation}
	res := sarifResult{
		RuleID: rule, Kind: "fail", Level: level(f.Severity), Locations: locations(f.Report),
		Fingerprints: map[string]string{"droverFinding/v1": fingerprint},
		Suppressions: []sarifSuppression{},
		Properties:   sarifResultProperties{Status: f.Status, Severity: f.Severity, Thread: string(f.ThreadID), FixingCommit: f.FixingCommit},
	}
	switch f.Status {
	case drover.FindingFixed:
		res.Kind, res.Level, words[1] = "pass", "none", "Fixed in "+f.FixingCommit+"."
	case drover.FindingDeferred, drover.FindingRejected:
		why := strings.Join(present([]string{string(f.Status), text.Printable(f.Rationale)}), ": ")
		res.Suppressions = []sarifSuppression{{Kind: "external", Status: "accepted", Justification: why}}
	default:
	}
	res.Message = message(strings.Join(present(words), "\n\n"))
	return res
}

func level(severity drover.Severity) string {
	switch severity {
	case drover.SeverityHigh:
		return "error"
	case drover.SeverityLow, drover.SeverityNit:
		return "note"
	default:
		return "warning"
	}
}

// Even plain text in SARIF has placeholders in braces, and links.
func message(s string) sarifMessage {
	return sarifMessage{strings.NewReplacer("{", "{{", "}", "}}", "](", "] (").Replace(text.Printable(s))}
}

// locations never points outside the repository. GitHub refuses a whole log in which one result
// has no location, so a finding without a file is at the root. It also asks for a line.
func locations(r drover.Report) []sarifLocation {
	if !filepath.IsLocal(r.File) {
		r.File, r.Line = ".", 0
	}
	var at sarifLocation
	// A colon in the first segment would make it a scheme.
	at.Physical.Artifact.URI = strings.ReplaceAll((&url.URL{Path: path.Clean(r.File)}).EscapedPath(), ":", "%3A")
	at.Physical.Artifact.Base = "%SRCROOT%"
	at.Physical.Region.StartLine = max(r.Line, 1)
	return []sarifLocation{at}
}
