package runbook

import (
	"slices"
	"time"

	"splitter/internal/stack"
)

// JournalFormat is the version of the journal's format.
const JournalFormat = 1

// Journal is the record of a run: who did what and when, and what was found before it began.
// AWS, not the journal, says how far the run has got.
type Journal struct {
	Plan    string  `json:"plan"`
	Entries []Entry `json:"entries"`
	// Gapped is set once the journal has been taken from the bucket's copy, which lacks the steps
	// taken after it was made.
	Gapped bool `json:"gapped,omitempty"`
	// Values are what the run has learned: link values and parts of identifiers.
	Values   map[string]string `json:"values,omitempty"`
	Baseline Baseline          `json:"baseline,omitzero"`
}

// EntryKind says what an entry records.
type EntryKind string

// The kinds of entry.
const (
	Began      EntryKind = "began"       // a command took the run up
	Intent     EntryKind = "intent"      // a step is about to ask for its change
	Done       EntryKind = "done"        // a step's change was seen to have happened
	Stopped    EntryKind = "stopped"     // the command ended before the run did
	Foreign    EntryKind = "foreign"     // someone else changed a stack
	Undoing    EntryKind = "undoing"     // a rollback was saved; Detail is its digest
	Finished   EntryKind = "finished"    // every step is done, and verify is next
	Verified   EntryKind = "verified"    // the split is finished
	RolledBack EntryKind = "rolled-back" // the rollback is finished
)

// Entry is one line of a journal.
type Entry struct {
	Time time.Time `json:"time"`
	Who  string    `json:"who"`
	Kind EntryKind `json:"kind"`
	// Rollback is set on the steps of a rollback, which are numbered on their own.
	Rollback bool   `json:"rollback,omitempty"`
	Step     int    `json:"step,omitempty"`
	Stack    string `json:"stack,omitempty"`
	Detail   string `json:"detail,omitempty"`
	// Updated is the stack's time of last update when a step was done. A later one is someone else's.
	Updated time.Time `json:"updated,omitzero"`
}

// Baseline is what verify compares with. Whatever could be secret is held only as a hash.
type Baseline struct {
	// Identities hashes the physical id of every resource, generated ones included.
	Identities map[string]string `json:"identities,omitempty"`
	Outputs    map[string]string `json:"outputs,omitempty"`
	// Properties hashes each live property of the resources that move.
	Properties map[string]map[string]string `json:"properties,omitempty"`
	// Values holds as JSON those of them that the template does not give, less whatever may be a secret.
	Values map[string]map[string]string `json:"values,omitempty"`
	Drift  []stack.Drift                `json:"drift,omitempty"`
	// Secrets holds 16 bits of a slow hash of each NoEcho value: enough to catch a slip on resuming,
	// and too little to tell anything about the value.
	Secrets map[string]string `json:"secrets,omitempty"`
}

// Last finds the latest entry of a kind.
func (j *Journal) Last(kind EntryKind) (Entry, bool) {
	for _, entry := range slices.Backward(j.Entries) {
		if entry.Kind == kind {
			return entry, true
		}
	}
	return Entry{}, false
}

// Has reports whether there is an entry of a kind.
func (j *Journal) Has(kind EntryKind) bool {
	_, ok := j.Last(kind)
	return ok
}

// UnderWay reports whether stacks may be between two worlds.
func (j *Journal) UnderWay() bool {
	last, finished := j.Last(Finished)
	// The end of the run does not end a rollback that began after it.
	ended := finished && last.Rollback == j.Has(Undoing)
	return j.Has(Intent) && !ended
}

// IsSubjectOf reports whether an entry is about this plan. A run and its rollback share one journal.
func (p *Plan) IsSubjectOf(e Entry) bool { return e.Rollback == (p.Undoes != "") }

// Journaled reports whether the journal has an entry of a kind for one of the plan's steps.
func (p *Plan) Journaled(journal *Journal, kind EntryKind, step Step) bool {
	return slices.ContainsFunc(journal.Entries, func(e Entry) bool {
		return e.Kind == kind && e.Step == step.Number && p.IsSubjectOf(e)
	})
}

// LastDone gives the latest step that was seen to advance a stack, or the zero Step.
func (p *Plan) LastDone(journal *Journal, name string) Step {
	for _, e := range slices.Backward(journal.Entries) {
		ofThisPlan := p.IsSubjectOf(e) && e.Step >= 1 && e.Step <= len(p.Steps)
		if ofThisPlan && e.Kind == Done && e.Stack == name && p.Steps[e.Step-1].Advances() {
			return p.Steps[e.Step-1]
		}
	}
	return Step{}
}
