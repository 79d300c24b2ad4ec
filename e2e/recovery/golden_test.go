package recovery

import (
	"bytes"
	"flag"
	"os"
	"path/filepath"
	"testing"
	"time"

	"splitter/e2e/rig"
	"splitter/internal/migrate"
	"splitter/internal/sandbox"
	"splitter/internal/session"
	"splitter/runbook"
	"splitter/state"
)

var update = flag.Bool("update", false, "save the state in testdata/mid-run anew; do so only with a new format version")

const goldenFolder = "testdata/mid-run"

var goldenFiles = []string{"plan.json", "journal.json"}

func golden(tb testing.TB) *memory {
	tb.Helper()
	store := &memory{files: map[string][]byte{}}
	for _, name := range goldenFiles {
		store.files[name] = []byte(rig.Read(tb, filepath.Join(goldenFolder, name)))
	}
	return store
}

func saveGolden(t *testing.T) {
	t.Helper()
	tr := small(t)
	tr.Must(tr.until(apply, runbook.Orphan))
	saved, err := session.Load(t.Context(), tr.store)
	tr.Must(err)
	for i := range saved.Journal.Entries {
		entry, at := &saved.Journal.Entries[i], time.Date(2027, 1, 1, 0, 0, i, 0, time.UTC)
		if entry.Who, entry.Time = "tester", at; !entry.Updated.IsZero() {
			entry.Updated = at
		}
	}
	tr.Must(state.Save(t.Context(), tr.store, "journal.json", runbook.JournalFormat, saved.Journal))
	tr.Must(os.MkdirAll(goldenFolder, 0o755))
	for _, name := range goldenFiles {
		tr.Must(os.WriteFile(filepath.Join(goldenFolder, name), tr.store.files[name], 0o644))
	}
}

// A newer splitter must be able to finish a run that an older one began. The digest is a hash of
// the plan encoded again, so a field that is added must be left out when empty.
func TestSavedRunLoadsWhole(t *testing.T) {
	if *update {
		saveGolden(t)
	}
	store, again := golden(t), &memory{files: map[string][]byte{}}
	saved, err := session.Load(t.Context(), store)
	if err != nil {
		t.Fatal(err)
	}
	if migrate.StageOf(saved) != migrate.UnderWay || !bytes.Contains(store.files["journal.json"], []byte(saved.Plan.Digest())) {
		t.Errorf("the run is %s, with the digest %s", migrate.StageOf(saved), saved.Plan.Digest())
	}
	if err := state.Save(t.Context(), again, "plan.json", runbook.PlanFormat, saved.Plan); err != nil {
		t.Fatal(err)
	}
	if err := state.Save(t.Context(), again, "journal.json", runbook.JournalFormat, saved.Journal); err != nil {
		t.Fatal(err)
	}
	for _, name := range goldenFiles {
		if !bytes.Equal(store.files[name], again.files[name]) {
			t.Errorf("%s is not the same once loaded and saved", name)
		}
	}
}

func FuzzSavedRun(f *testing.F) {
	seed := golden(f)
	planText, journalText := seed.files["plan.json"], seed.files["journal.json"]
	f.Add(planText, journalText, true)
	f.Add(planText, bytes.ReplaceAll(journalText, []byte(`"step": `), []byte(`"step": 9`)), false)
	f.Add(bytes.ReplaceAll(planText, []byte(`"number": `), []byte(`"number": -`)), journalText, true)
	f.Add(bytes.ReplaceAll(planText, []byte(`"stacks"`), []byte(`"other"`)), journalText, true)
	tr := small(f)
	tr.Must(tr.until(apply, runbook.Orphan))
	f.Fuzz(func(t *testing.T, planText, journalText []byte, reachable bool) {
		store := &memory{files: map[string][]byte{"plan.json": planText}}
		// An edited plan has another digest, which would keep its journal from being used.
		if saved, err := session.Load(t.Context(), store); err == nil {
			if journal, err := state.Load[runbook.Journal](t.Context(),
				&memory{files: map[string][]byte{"j": journalText}}, "j", runbook.JournalFormat); err == nil {
				journal.Plan = saved.Digest
				_ = state.Save(t.Context(), store, "journal.json", runbook.JournalFormat, journal)
			}
		}
		saved, err := session.Load(t.Context(), store)
		if err != nil {
			return
		}
		tr.Box.Intercept(func(call sandbox.Call) sandbox.Fault {
			if !reachable || call.Service == "s3" {
				return sandbox.ExpiredToken
			}
			return sandbox.NoFault
		})
		session := tr.session()
		session.Store = store
		standing, err := migrate.Status(t.Context(), session)
		if err != nil || len(standing.Stacks) != len(saved.Current().StackNames()) {
			t.Errorf("state that loads has no standing: %v", err)
		}
		if pending := saved.Plan.Pending(nil); len(pending) > len(saved.Plan.Steps) {
			t.Errorf("%d steps are pending, of %d", len(pending), len(saved.Plan.Steps))
		}
	})
}
