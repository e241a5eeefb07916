package journal

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bamboo/bamboo/internal/llm"
)

// The lines that the tests make journals of.
const (
	header  = `{"type":"session","version":1,"id":"x","title":"a title","cwd":"/w","model":"m/first"}` + "\n"
	prompt  = `{"type":"prompt","system":"be brief"}` + "\n"
	turn    = `{"type":"turn","cwd":"/w","model":"m/first"}` + "\n"
	request = `{"type":"message","message":{"role":"user","kind":"request","parts":[{"text":"do it"}]}}` + "\n"
	opening = header + prompt + turn + request

	threeCalls = `{"type":"message","message":{"role":"assistant","calls":[` +
		`{"id":"a","name":"t","input":{}},{"id":"b","name":"t","input":{}},{"id":"c","name":"t","input":{}}]}}` + "\n"
	answer = `{"type":"message","message":{"role":"assistant","parts":[{"text":"done"}]}}` + "\n"
	endOK  = `{"type":"end","status":"ok","stop_reason":"end_turn","model":"m/last"}` + "\n"
)

func callStarted(id string) string {
	return `{"type":"call","call":{"id":"` + id + `","name":"t","input":{}}}` + "\n"
}

func callEnded(id, output string) string {
	return `{"type":"result","decision":"allow","result":{"call_id":"` + id + `","text":"` + output + `"}}` + "\n"
}

// save writes the session x, in a data folder of the test's own, and returns its path.
func save(t *testing.T, content string) string {
	t.Helper()
	t.Setenv("XDG_DATA_HOME", t.TempDir())
	path := Path("x")
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// resumeAndSay resumes the session x, adds a message unless that is empty, and closes it.
func resumeAndSay(t *testing.T, text string) *Session {
	t.Helper()
	writer, session, err := Resume("x")
	if err != nil {
		t.Fatal(err)
	}
	defer writer.Close()
	if text != "" {
		if err := writer.Message(llm.Say(llm.User, text), 0); err != nil {
			t.Fatal(err)
		}
	}
	return session
}

func contentOf(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestAWholeJournalIsLeftAsItIs(t *testing.T) {
	const whole = opening + answer + endOK
	path := save(t, whole)
	session := resumeAndSay(t, "")

	if !session.Finished || session.Model != "m/last" || session.System != "be brief" || len(session.Messages) != 2 {
		t.Errorf("the session is %+v", session)
	}
	if len(session.Warnings) > 0 || contentOf(t, path) != whole {
		t.Errorf("it was mended, with the warnings %q", session.Warnings)
	}
}

func TestEachCallGetsOneResultInCallOrder(t *testing.T) {
	path := save(t, opening+threeCalls+callStarted("b")+callStarted("c")+callEnded("c", "the third"))
	session := resumeAndSay(t, "")

	results := session.Messages[len(session.Messages)-1].Results
	want := []llm.Result{
		{CallID: "a", Text: "before this call ran", IsError: true},
		{CallID: "b", Text: "while this call was running", IsError: true},
		{CallID: "c", Text: "the third"},
	}
	if session.Finished || len(results) != len(want) {
		t.Fatalf("the results are %+v", results)
	}
	for i, got := range results {
		if got.CallID != want[i].CallID || got.IsError != want[i].IsError || !strings.Contains(got.Text, want[i].Text) {
			t.Errorf("result %d is %+v, want %+v", i, got, want[i])
		}
	}

	mended := contentOf(t, path)
	resumeAndSay(t, "")
	if strings.Count(mended, `"interrupted":true`) != 2 || contentOf(t, path) != mended {
		t.Errorf("the made-up results were not written exactly once:\n%s", contentOf(t, path))
	}
}

// Some servers give the calls of every reply the same ids.
func TestACallOfAnEarlierReplyIsNotTakenForThisOnes(t *testing.T) {
	firstRound := threeCalls + callStarted("a") + callEnded("a", "1") + callEnded("b", "2") + callEnded("c", "3")
	save(t, opening+firstRound+threeCalls)
	session := resumeAndSay(t, "")

	first := session.Messages[len(session.Messages)-1].Results[0]
	if !strings.Contains(first.Text, "before this call ran") {
		t.Errorf("the first result is %+v", first)
	}
}

// A kill can come after any byte. What is whole by then is kept, and what is written next stands on its own line.
func TestAJournalCutAnywhereGoesOn(t *testing.T) {
	const whole = opening + answer
	for size := len(opening); size <= len(whole); size++ {
		save(t, whole[:size])
		first := resumeAndSay(t, "next")
		second := resumeAndSay(t, "")

		answerIsWhole := size >= len(whole)-1
		torn := size > len(opening) && !answerIsWhole
		want := "do it next"
		if answerIsWhole {
			want = "do it done next"
		}
		var said []string
		for _, message := range second.Messages {
			said = append(said, message.Text())
		}
		if got := strings.Join(said, " "); got != want || (len(first.Warnings) > 0) != torn || second.Warnings != nil {
			t.Fatalf("cut at %d: %q, with the warnings %q and then %q", size, got, first.Warnings, second.Warnings)
		}
	}
}

func TestResumingStartsAtTheLastCompaction(t *testing.T) {
	const compaction = `{"type":"compact","messages":[{"role":"user","kind":"summary","parts":[{"text":"so far"}]}]}`
	save(t, opening+threeCalls+compaction+"\n"+answer)
	session := resumeAndSay(t, "")

	if len(session.Messages) != 2 || session.Messages[0].Text() != "so far" || session.System != "be brief" {
		t.Errorf("the session has %s under %q", llm.JSON(session.Messages), session.System)
	}
}

func TestWhatCannotBeMendedIsNamedAndLeftAlone(t *testing.T) {
	const newer = `{"type":"session","version":2}` + "\n"
	cases := map[string]string{
		opening + "not JSON\n" + answer:       "x.jsonl:5: the record is damaged",
		opening + `{"type":"message"}` + "\n": "x.jsonl:5: the record is damaged (a field is missing)",
		newer + prompt + `{"torn`:             "journal format 2",
		prompt:                                "is not a bamboo journal",
		"":                                    "is not a bamboo journal",
	}
	for content, want := range cases {
		path := save(t, content)
		_, _, err := Resume("x")
		if err == nil || !strings.Contains(err.Error(), want) || contentOf(t, path) != content {
			t.Errorf("for %q the error is %v, want %q", content, err, want)
		}
	}
}

func TestASessionHasOneWriter(t *testing.T) {
	save(t, opening)
	writer, _, err := Resume("x")
	if err != nil {
		t.Fatal(err)
	}
	if _, _, err := Resume("x"); err == nil || Describe("x").Status != "running" {
		t.Errorf("a second writer got the error %v, and the status is %s", err, Describe("x").Status)
	}
	writer.Close()
	if status := Describe("x").Status; status != "unfinished" {
		t.Errorf("once closed, the status is %s", status)
	}
}
