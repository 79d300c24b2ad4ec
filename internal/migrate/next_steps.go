package migrate

import (
	"context"
	"slices"
	"strings"

	"splitter/internal/session"
	"splitter/runbook"
)

// nextSteps says what an operator can do from where a run stands, with the exact commands.
func nextSteps(ctx context.Context, s *session.Session, saved *session.Saved, standing *Standing, observed runbook.Observation) []string {
	stuck := slices.IndexFunc(observed, func(s runbook.ObservedStack) bool { return s.Stuck() != "" && s.Foreign == "" })
	switch foreign := observed.Foreign() != nil; {
	case standing.OtherRun:
		return []string{"Deploy nothing. Ask where that run was begun, or here with its --state or --bucket: " + s.Command("status")}
	case standing.Stage.HasEnded():
		return nil
	case standing.Stage == Planned && foreign:
		return []string{"Plan again: " + s.Command("plan")}
	case standing.Stage == Planned:
		return []string{"Begin: " + s.Command("apply")}
	case stuck >= 0 && standing.Unseen == "":
		return []string{observed[stuck].Stuck(), "Then continue: " + s.Command("resume")}
	case standing.Stage == Unverified:
		return []string{"Verify again: " + s.Command("resume"), "Or undo the split: " + s.Command("rollback")}
	case foreign && len(standing.Unowned) > 0:
		return []string{
			"First give the resources an owner. This imports them, and leaves the changed stack alone: " + s.Command("resume"),
			foreignRemedy(ctx, s, saved, observed),
		}
	case foreign && saved.Rollback == nil && !anyReleased(observed):
		return []string{"Remove what this run has made, leaving that stack as it is, and then plan again: " + s.Command("rollback")}
	case foreign:
		return []string{foreignRemedy(ctx, s, saved, observed)}
	case standing.Stage == RollingBack:
		return []string{"Continue the rollback: " + s.Command("resume")}
	}
	return []string{"Continue: " + s.Command("resume"), "Or undo: " + s.Command("rollback")}
}

const toGoOn = "To go on, "

// foreignRemedy saves the template that the run last left on each changed stack, and says where.
func foreignRemedy(ctx context.Context, s *session.Session, saved *session.Saved, observed runbook.Observation) string {
	var files []string
	warning := ""
	for _, seen := range observed {
		name, text := "expected/"+seen.Name+".template", saved.Current().Templates[seen.Expected.Template]
		if seen.Foreign == "" || text == "" || s.Store.Write(ctx, name, []byte(text)) != nil {
			continue
		}
		files = append(files, s.Store.Location()+"/"+name+" to "+seen.Name)
		warning = " That deletes whatever the other deploy created, so save any data in it first."
	}
	if len(files) == 0 {
		return toGoOn + "put the stack back as this run left it, and run the command again."
	}
	return toGoOn + "deploy " + strings.Join(files, " and ") + ", with the parameters as they were, and run the command again." + warning
}
