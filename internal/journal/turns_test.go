package journal

import (
	"slices"
	"strings"
	"testing"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/llm"
)

func mustRead(t *testing.T, content string, detail Detail) *Story {
	t.Helper()
	story, err := ReadTurns(save(t, content), detail)
	if err != nil {
		t.Fatal(err)
	}
	return story
}

// twoTurns has one that changed files and was undone, and one that was killed.
var twoTurns = opening +
	threeCalls +
	`{"type":"files","before":"tree"}` + "\n" +
	callEnded("c", "3") + callEnded("a", "1") +
	`{"type":"a record from a later release"}` + "\n" +
	`{"type":"compact","messages":[]}` + "\n" +
	answer +
	`{"type":"files","change":"changes"}` + "\n" +
	endOK +
	`{"type":"message","message":{"role":"user","parts":[{"text":"undone"}]}}` + "\n" +
	`{"type":"undo","undone":1,"change":"replaced"}` + "\n" +
	turn + request + `{"type":"mess`

func TestAJournalAsTurns(t *testing.T) {
	story := mustRead(t, twoTurns, Everything)
	if len(story.Turns) != 2 || story.Title != "a title" || !story.Torn {
		t.Fatalf("the story is %+v", story)
	}

	first := story.Turns[0]
	if len(first.Entries) != 4 || first.Entries[2].Message != nil || first.Entries[3].Message.Text() != "done" {
		t.Fatalf("the entries are %s", llm.JSON(first.Entries))
	}
	reply := first.Entries[1]
	if reply.Results[0].CallID != "c" || reply.ResultOf("a").Text != "1" || reply.ResultOf("b") != nil {
		t.Errorf("the results are %s", llm.JSON(reply.Results))
	}
	if first.End.Status != event.StatusOK || !first.Undone || first.Afterwards[0].Message.Text() != "undone" {
		t.Errorf("the first turn is %s", llm.JSON(first))
	}

	second := story.Turns[1]
	if second.Number != 2 || second.End != nil || second.Undone || second.AfterUndoOf != 1 {
		t.Errorf("the second turn is %s", llm.JSON(second))
	}
}

func TestReadingOnlyTheFiles(t *testing.T) {
	story := mustRead(t, twoTurns, FilesOnly)
	first := story.Turns[0]
	if first.Entries != nil || !first.Undone || first.Files.Change != "changes" || first.Files.Before[0] != "tree" {
		t.Errorf("the first turn is %s", llm.JSON(first))
	}
	if !slices.Equal(story.Snapshots, []string{"tree", "changes", "replaced"}) {
		t.Errorf("the snapshots are %q", story.Snapshots)
	}
}

func TestADamagedJournalIsReadAsFarAsItGoes(t *testing.T) {
	story, err := ReadTurns(save(t, opening+`{"type":"message","message":7}`+"\n"+answer), Everything)
	if err == nil || !strings.Contains(err.Error(), ":5: the record is damaged") || len(story.Turns[0].Entries) != 1 {
		t.Errorf("the error is %v, after %s", err, llm.JSON(story))
	}
}

func TestMarksThatAJournalHoldsOnlyAsWords(t *testing.T) {
	story := mustRead(t, opening+threeCalls+
		callEnded("a", `one\ntwo\n[1996 lines, 9 kB, cut here; read or search them in /f]\nlast`)+
		callEnded("b", "nothing was cut here")+
		`{"type":"result","cut":{"at":1,"lines":7},"result":{"call_id":"c","text":"one\nin other words\nlast"}}`+"\n"+
		`{"type":"message","message":{"role":"user","parts":[{"text":"You are not done: the check x fails."}]}}`+"\n"+
		`{"type":"message","message":{"role":"assistant","parts":[{"text":"You are not done: the check"}]}}`+"\n",
		Everything)
	entries := story.Turns[0].Entries

	reply := entries[1]
	if cut := reply.ResultOf("a").Cut; cut == nil || *cut != (event.Cut{At: 2, Lines: 1996}) {
		t.Errorf("the cut in words is %+v", cut)
	}
	if cut := reply.ResultOf("b").Cut; cut != nil {
		t.Errorf("a whole result has the cut %+v", cut)
	}
	if cut := reply.ResultOf("c").Cut; cut == nil || *cut != (event.Cut{At: 1, Lines: 7}) {
		t.Errorf("the typed cut is %+v", cut)
	}
	if entries[2].Message.Kind != llm.KindCheck || entries[3].Message.Kind != "" {
		t.Errorf("the kinds are %q and %q", entries[2].Message.Kind, entries[3].Message.Kind)
	}
}
