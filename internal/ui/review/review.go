// Package review shows a saved plan to whoever must approve it: on a terminal, or as a page.
package review

import (
	"splitter/internal/migrate"
	"splitter/internal/session"
	"splitter/runbook"
)

// Review is a plan as its approver reads it. The terminal and the page take their words and numbers from here, so they agree.
type Review struct {
	Summary
	Verdict Verdict
	// Apply carries out this plan and no other. It is empty once a run has begun, and Status then says where that stands.
	Apply, Status, Rollback string

	plan *runbook.Plan
}

// New reviews a saved plan. bucket is --bucket, or empty. command spells out a splitter command for the plan's stack.
func New(saved *session.Saved, bucket string, command func(name string) string) Review {
	r := Review{Summary: summarize(saved, bucket), Status: command("status"), Rollback: command("rollback"), plan: saved.Plan}
	r.Verdict = judge(saved.Plan, r.Summary)
	if r.Stage == migrate.Planned || r.Stage == migrate.RolledBack {
		r.Apply = command("apply") + " --expect " + saved.Digest
	}
	return r
}
