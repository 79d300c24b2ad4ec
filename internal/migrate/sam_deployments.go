package migrate

import (
	"context"
	"slices"

	"splitter/internal/cfn"
	"splitter/internal/phrase"
	"splitter/internal/sam"
	"splitter/internal/session"
	"splitter/plan"
)

// SAM hashes a REST API's routes into its deployment's id, in an order that depends on every other logical id
// in the template (F109). So taking a table out can replace the deployment, which the run's gate would refuse.

// renamedDeployments names the deployments that a placement in the SAM form would replace. It names none
// if there is no translator to ask, or if that does not give the ids that are deployed.
func (survey *Survey) renamedDeployments(ctx context.Context, s *session.Session, p *plan.Placement) []string {
	if !plan.InSAMForm(p.Monolith.Template) || p.Tombstone == "" || countRESTEvents(p.Monolith.Template) < 2 {
		return nil
	}
	deploymentsOf := func(t *cfn.Template) (ids []string) {
		outline, err := s.SAM.Outline(ctx, sam.Request{Template: t, Env: p.Monolith.Env})
		if err != nil {
			return nil
		}
		for _, r := range outline.Resources() {
			if r.Type == "AWS::ApiGateway::Deployment" && !t.Has(r.ID) {
				ids = append(ids, r.ID)
			}
		}
		return ids
	}
	source := survey.Stacks[0]
	deployed := slices.DeleteFunc(deploymentsOf(source.Template), func(id string) bool { return !source.Processed.Has(id) })
	if len(deployed) == 0 {
		return nil
	}
	final := plan.Split(p).Source().Template
	// The source gets its tombstone only after it has let go.
	for _, t := range []*cfn.Template{final, final.WithEntry("Resources", p.Tombstone, nil)} {
		after := deploymentsOf(t)
		if renamed := slices.DeleteFunc(slices.Clone(deployed), func(id string) bool {
			return slices.Contains(after, id)
		}); len(renamed) > 0 && after != nil {
			return renamed
		}
	}
	return nil
}

func countRESTEvents(t *cfn.Template) int {
	count := 0
	for _, r := range t.Resources() {
		for _, event := range r.Properties().Get("Events").Entries() {
			if plan.IsServerless(r.Type) && event.Value.Get("Type").Scalar() == "Api" {
				count++
			}
		}
	}
	return count
}

func (survey *Survey) checkDeploymentsKept(ctx context.Context, s *session.Session, p *plan.Placement) error {
	var problems plan.Problems
	if ids := survey.renamedDeployments(ctx, s, p); len(ids) > 0 {
		problems.Add("Put \"sam: expanded\" in the layout, and plan again.",
			"SAM would replace %s once other resources have left the template", phrase.List(ids))
	}
	return problems.Err()
}
