package fleet

import (
	"context"
	"errors"
	"fmt"

	"splitter/internal/health"
	"splitter/internal/migrate"
	"splitter/internal/session"
)

// Status says where each environment stands. It changes nothing and takes no lock.
func (f *Fleet) Status(ctx context.Context) *Report {
	return f.inAnyOrder(ctx, func(m *member) error {
		standing, err := health.Status(ctx, m.session)
		if errors.Is(err, session.ErrNoPlan) {
			m.result.State = Unplanned
			return nil
		} else if err != nil {
			return err
		}
		m.result.State, m.result.Digest, m.result.Standing = State(standing.Stage), standing.Digest, withoutJournal(standing)
		m.result.Detail = describeStanding(standing)
		return nil
	})
}

func describeStanding(standing *migrate.Standing) string {
	done, steps := 0, 0
	var more string
	for _, s := range standing.Stacks {
		if done, steps = done+s.Done, steps+s.Steps; s.Foreign != "" {
			more = "; " + s.Name + " " + s.Foreign
		}
	}
	// Later deploys leave a finished run's templates behind, as they should.
	if standing.Stage.HasEnded() {
		done, more = steps, ""
	}
	if len(standing.Unsound) > 0 {
		more += "; not sound: " + standing.Unsound[0].What
	}
	if len(standing.Unowned) > 0 {
		more += fmt.Sprintf("; resources that have no owner: %d", len(standing.Unowned))
	}
	if standing.Unseen != "" {
		more += "; by the journal, since AWS could not be asked"
	}
	if standing.Holder != nil {
		more += "; locked by " + standing.Holder.String()
	}
	if standing.Digest == "" {
		return "the state holds no plan for it" + more
	}
	return fmt.Sprintf("%d of %d operations done%s", done, steps, more)
}
