//go:build unix

package registry

import (
	"net/http"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/bamboo/bamboo/internal/paths"
)

const otherHost = "other.example.com:443"

// serveForever starts a server that never answers, and reports each request.
func serveForever(t *testing.T) (*server, <-chan struct{}) {
	asked := make(chan struct{}, 10)
	return serve(t, func(_ http.ResponseWriter, r *http.Request) {
		asked <- struct{}{}
		<-r.Context().Done()
	}), asked
}

func TestOneProbeServesManySets(t *testing.T) {
	m := newMachine(t)
	files := serveNothing(t)
	runs := m.installScript("npm", contact(files.url))

	var callers sync.WaitGroup
	for range 8 {
		set := m.newSet()
		for range 3 {
			callers.Go(func() {
				if set.Includes(t.Context(), otherHost) || !set.Includes(t.Context(), files.address) {
					t.Error("a set has the wrong hosts")
				}
			})
		}
	}
	callers.Wait()
	if runs() != 1 {
		t.Errorf("npm was run %d times", runs())
	}
}

func TestAHostCountsAsSoonAsAnySetsProbeContactsIt(t *testing.T) {
	m := newMachine(t)
	slow, asked := serveForever(t)
	m.installScript("npm", contact(slow.url))
	first, second := m.newSet(), m.newSet()
	second.Statuses()

	if !first.Includes(t.Context(), slow.address) || !second.Includes(t.Context(), slow.address) {
		t.Fatal("the host is not included")
	}
	<-asked

	// The probe is still running. One that is stopped has not failed, and what it found is kept.
	first.Close()
	second.Close()
	m.expect("npm", Untried, slow.address)
	if _, err := os.Stat(storeFolder() + "/npm.probe"); err == nil {
		t.Error("the probe's folder is left")
	}
}

func TestAProbeThatHangsIsNotWaitedForAgain(t *testing.T) {
	m := newMachine(t)
	slow, asked := serveForever(t)
	runs := m.installScript("npm", contact(slow.url))
	set := m.newSet()
	set.Includes(t.Context(), slow.address)
	<-asked

	set.change(func() {
		for _, src := range set.sources() {
			if !src.started.IsZero() {
				src.started = src.started.Add(-waitLimit)
			}
		}
	})
	if set.Includes(t.Context(), otherHost) {
		t.Error("another host is included")
	}
	if !paths.IsLocked(storeFolder()+"/npm-hosts.lock") || runs() != 1 {
		t.Error("the call waited for the end of the probe, or started another")
	}
}

func TestAFailedProbeRestsAndIsTriedAgain(t *testing.T) {
	m := newMachine(t)
	files := serveNothing(t)
	runs := m.installScript("npm", `[ -e "$HOME/online" ] && `+contact(files.url))

	set := m.newSet()
	for _, s := range []*Set{set, set, m.newSet()} {
		if s.Includes(t.Context(), files.address) {
			t.Fatal("the host is included")
		}
	}
	if runs() != 1 {
		t.Errorf("npm was run %d times", runs())
	}
	m.expect("npm", Failed)

	m.write("online", "")
	failed := readRecord("npm").Lessons[0]
	failed.Time = failed.Time.Add(-firstRetry)
	must(t, saveLesson("npm", failed))
	m.newSet().Learn(t.Context())
	if !set.Includes(t.Context(), files.address) || runs() != 2 {
		t.Error("a set that saw the failure has not taken up the success")
	}
}

func TestTheRestGrowsToADay(t *testing.T) {
	for failures, want := range map[int]time.Duration{1: 2 * time.Minute, 3: 32 * time.Minute, 1000: 24 * time.Hour} {
		failed := lesson{Time: time.Now(), Failures: failures}
		if got := failed.retryTime().Sub(failed.Time); got != want {
			t.Errorf("after %d failures the rest is %s, want %s", failures, got, want)
		}
	}
}

func TestChangedSettingsAndRelearningDropTheOldHosts(t *testing.T) {
	m := newMachine(t)
	m.installScript("npm", `. "$HOME/fetch"`)
	moveFiles := func() string {
		files := serveNothing(t)
		m.write("fetch", contact(files.url))
		return files.address
	}
	m.write(".npmrc", "registry=https://old.example.com\n")
	moveFiles()
	m.newSet().Learn(t.Context())

	m.write(".npmrc", "registry=https://new.example.com\n")
	m.expect("npm", Untried, "new.example.com:443")
	second := moveFiles()
	m.newSet().Learn(t.Context())
	m.expect("npm", Learned, "new.example.com:443", second)

	third := moveFiles()
	m.newSet().Relearn(t.Context())
	m.expect("npm", Learned, "new.example.com:443", third)
}

func TestLoopbackPortsProbesOnlyToolsWithAMirrorThere(t *testing.T) {
	m := newMachine(t)
	npmRuns := m.installScript("npm", "")
	uvRuns := m.installScript("uv", "")
	m.set("npm_config_registry=http://localhost:4873", "UV_DEFAULT_INDEX=https://mirror.example.com")

	set := m.newSet()
	if got := set.LoopbackPorts(t.Context()); !slices.Equal(got, []int{4873}) || npmRuns() != 1 || uvRuns() != 0 {
		t.Errorf("the ports are %v, after %d runs of npm and %d of uv", got, npmRuns(), uvRuns())
	}
	if !set.Includes(t.Context(), "127.0.0.1:4873") || set.Includes(t.Context(), "localhost:4874") {
		t.Error("the names of localhost are not taken for one another, or its ports are")
	}
	if set.Includes(t.Context(), "127.0.0.2:4873") {
		t.Error("another address of the loopback is included")
	}
}

// The sample is what the first release with this format stored. Never regenerate it.
func TestTheFirstFormatStillOpens(t *testing.T) {
	sample, err := os.ReadFile("../../testdata/registries-v1/npm-hosts.json")
	must(t, err)
	newMachine(t).write(recordPath("npm"), string(sample))

	learned := newestLesson("npm", lesson{Fingerprint: "aaaa"})
	if learned.isDue() || !slices.Equal(learned.Addresses, []string{"files.example.com:443", "npm.example.com:8443"}) {
		t.Errorf("the lesson that was learned is %+v", learned)
	}
	failed := newestLesson("npm", lesson{Fingerprint: "bbbb"})
	if !failed.isDue() || failed.Failures != 2 || failed.Problem != "npm exited with code 1" {
		t.Errorf("the lesson that failed is %+v", failed)
	}
}

func TestADamagedRecordIsReplacedAndALaterOneIsLeft(t *testing.T) {
	for content, isReplaced := range map[string]bool{
		`{"version": 1, "les`:           true,
		`{"version": 2, "lessons": {}}`: false,
	} {
		m := newMachine(t)
		files := serveNothing(t)
		m.installScript("npm", contact(files.url))
		m.write(recordPath("npm"), content)

		if !m.newSet().Includes(t.Context(), files.address) {
			t.Errorf("with %s, the host is not included", content)
		}
		stored, err := os.ReadFile(recordPath("npm"))
		if err != nil || (string(stored) != content) != isReplaced {
			t.Errorf("%s has become %s, with the error %v", content, stored, err)
		}
	}
}
