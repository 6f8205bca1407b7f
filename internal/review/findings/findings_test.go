package findings

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// answerOf returns what a function prints, or its error.
func answerOf[Answer any](function func([]byte) (Answer, error), input string) string {
	answer, err := function([]byte(input))
	if err != nil {
		return err.Error()
	}
	printed, err := json.Marshal(answer)
	if err != nil {
		panic(err)
	}
	return string(printed)
}

func TestKeys(t *testing.T) {
	for finding, want := range map[string]string{
		`{"file":"a","line":7.0,"recommendation":"x"}`:                  "h|a:7|x",
		`{"file":"a","line":1e1,"recommendation":"x"}`:                  "h|a:10|x",
		`{"file":"a","line":9007199254740993,"recommendation":"x"}`:     "h|a:9007199254740993|x",
		`{"file":" ","files":["b"],"line":1,"recommendation":"x"}`:      "h|b:1|x",
		`{"file":"A","line":1,"recommendation":"\ufeffΟΔΟΣ\u2003\n İ"}`: "h|A:1|οδος i̇",
		`{"file":"a","line":1e400,"recommendation":"x"}`:                "",
		`{"file":"a","line":"7","recommendation":"x"}`:                  "",
		`{"File":"a","line":7,"recommendation":"x"}`:                    "",
		`{"files":[1,"b"],"line":7,"recommendation":"x"}`:               "",
		`{"file":"a","line":7,"recommendation":["x"]}`:                  "",
		`null`: "", `7`: "", `[]`: "",
	} {
		got, err := ClusterJSON([]byte(`{"headSha":"h","findings":[` + finding + `]}`))
		if err != nil || !got.OK || len(got.Clusters) != 1 || strings.ReplaceAll(string(got.Clusters[0].Key), "\x00", "|") != want {
			t.Errorf("%s: got %+v, %v; want the key %q", finding, got, err, want)
		}
	}
}

func TestActListJSON(t *testing.T) {
	const act = `"judgeDisposition":"act"`
	for input, want := range map[string]string{
		`{"findings":[{"clusterId":1},{"clusterId":1,` + act + `}]}`: `"act":[0]`,
		`{"findings":[null,7,{` + act + `}]}`:                        `{"findings":[null,7,{` + act + `}],"act":[2]}`,
		`{"findings":[{"clusterId":9},{"clusterId":0.5}]}`:           `"act":[]`,
		`{"findings":[{"clusterId":1},{"clusterId":0}]}`:             "in another cluster",
		`{"findings":[{"clusterId":-1}]}`:                            "out of range",
		`{"findings":[{"clusterId":18446744073709551616}]}`:          "out of range",
		`{"findings":[{` + act + `}],"verdict":" Clean"}`:            "the verdict is clean",
		`{"findings":{}}`: "not a list",
	} {
		if got := answerOf(ActListJSON, input); !strings.Contains(got, want) {
			t.Errorf("%s: got %s; want %s", input, got, want)
		}
	}
}

func TestCheckFixesJSONFailsClosed(t *testing.T) {
	const proved = `{"handoff":{"headSha":"h","dispositions":[
		{"threadId":"T","fixingCommitSha":"abc","disposition":"tackled","fingerprint":"p"},
		{"threadId":"U","fixingCommitSha":"def","disposition":"deferred","fingerprint":"q"}]},
		"liveThreads":[{"threadId":"T","isResolved":true,"replyBodies":[7,"in ABC"]}],"containment":{"abc":true}}`
	for _, c := range []struct{ old, new, want string }{
		{"", "", `"ok":true`},
		{`"abc":true`, `"abc":"true"`, "commit_not_contained"},
		{`"abc":true`, `"abc":1`, "commit_not_contained"},
		{`{"abc":true}`, `["abc"]`, "commit_not_contained"},
		{`[7,"in ABC"]`, `"in ABC"`, "reply_missing"},
		{`"isResolved":true`, `"isResolved":"yes"`, "not_resolved"},
		{`"q"`, `" p "`, "[1] repeats a fingerprint"},
		{`"U"`, `"T "`, "[1] repeats a threadId"},
		{`"U"`, `7`, "[1] has no threadId"},
		{`"def"`, `" "`, "[1] has no fixingCommitSha"},
		{`"deferred"`, `"done"`, "[1] has no known disposition"},
		{`"dispositions":`, `"dispositions":null,"other":`, "dispositions is not a list"},
		{`"liveThreads":`, `"liveThreads":{},"other":`, "liveThreads is not a list"},
		{`"handoff"`, `"other"`, "headSha is missing"},
	} {
		if got := answerOf(CheckFixesJSON, strings.Replace(proved, c.old, c.new, 1)); !strings.Contains(got, c.want) {
			t.Errorf("with %s: got %s; want %s", c.new, got, c.want)
		}
	}
}

func TestNoCommitProvesNothing(t *testing.T) {
	got := CheckFixes(
		[]Fix{{ThreadID: "F1"}, {ThreadID: "F2", Tackled: true}},
		[]LiveThread{
			{ID: "F1", Resolved: true, ClaimedTackled: true, Replies: []string{"done"}},
			{ID: "F2", Resolved: true, ClaimedTackled: true, Replies: []string{"done"}},
		},
		func(string) bool { return true })
	want := []Incomplete{{ThreadID: "F2", FailedStep: CommitNotContained}, {ThreadID: "F1", FailedStep: CommitNotContained}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func FuzzJSON(f *testing.F) {
	f.Add(string(judged(6)))
	f.Add(`{"findings":[{"clusterId":1},{"clusterId":1,"judgeDisposition":"act"}]}`)
	f.Add(`{"handoff":{"headSha":"h","dispositions":[{"threadId":"T","fixingCommitSha":"a","disposition":"tackled"}]}}`)
	f.Fuzz(func(t *testing.T, input string) {
		if check, err := CheckFixesJSON([]byte(input)); err == nil && check.OK != (len(check.Incomplete) == 0) {
			t.Errorf("got %+v", check)
		}
		acts, err := ActListJSON([]byte(input))
		if err != nil {
			return
		}
		clusters, _ := ClusterJSON([]byte(input))
		var members []int
		for _, cluster := range clusters.Clusters {
			members = append(members, cluster.Members...)
		}
		slices.Sort(members)
		if len(members) != len(acts.Findings) || len(slices.Compact(members)) != len(members) {
			t.Errorf("%d findings are clustered as %+v", len(acts.Findings), clusters)
		}
		if _, err := json.Marshal(acts); err != nil {
			t.Error(err)
		}
	})
}

// judged returns the input of act-list, with each root cause reported twice.
func judged(count int) []byte {
	findings := make([]string, count)
	for i := range findings {
		cause := i % (count / 2)
		findings[i] = fmt.Sprintf(`{"severity":"high","summary":"The error of Close is dropped (%d)","file":"pkg/f%d.go","line":%d,`+
			`"recommendation":"Return the  error","judgeDisposition":"act","judgeRationale":"It loses data."}`, i, cause/50, cause%50+1)
	}
	return []byte(`{"headSha":"abc123","verdict":"findings_present","findings":[` + strings.Join(findings, ",") + "]}")
}

func BenchmarkCluster(b *testing.B) { benchmarkGrowth(b, ClusterJSON) }

func BenchmarkActList(b *testing.B) { benchmarkGrowth(b, ActListJSON) }

// benchmarkGrowth reports a ratio of 1 for linear work, and 10 for quadratic. The
// sizes take turns, so that a busy machine slows both.
func benchmarkGrowth[Answer any](b *testing.B, function func([]byte) (Answer, error)) {
	timed := func(input []byte, times int) time.Duration {
		start := b.Elapsed()
		for range times {
			answer, err := function(input)
			if err != nil {
				b.Fatal(err)
			}
			if _, err := json.Marshal(answer); err != nil {
				b.Fatal(err)
			}
		}
		return b.Elapsed() - start
	}
	few, many := judged(1000), judged(10_000)
	var onFew, onMany time.Duration
	for b.Loop() {
		onFew += timed(few, 10)
		onMany += timed(many, 1)
	}
	b.ReportMetric(float64(onFew)/float64(b.N*10_000), "ns/finding@1000")
	b.ReportMetric(float64(onMany)/float64(b.N*10_000), "ns/finding@10000")
	b.ReportMetric(float64(onMany)/float64(onFew), "ratio")
}
