package session

import (
	"context"
	"fmt"

	"splitter/internal/cfn"
	"splitter/internal/sam"
	"splitter/plan"
)

// SAMRequest asks for a template's expansion in this account.
func (s *Session) SAMRequest(t *cfn.Template, env cfn.Environment, layout *plan.Layout) sam.Request {
	return sam.Request{Template: t, Env: env, Features: layout.SAMFeatures, Fetch: s.Cloud.GetObject}
}

// InDeployedForm gives a version in the form that the stacks hold: expanded if the layout says so, and otherwise as it is.
// source is the deployed template of the source, which must agree with the layout. It is nil for a new environment.
func (s *Session) InDeployedForm(
	ctx context.Context, version *cfn.Template, env cfn.Environment, layout *plan.Layout, source *cfn.Template,
) (*cfn.Template, error) {
	switch isWanted := layout.SAM == plan.SAMExpanded; {
	case !plan.InSAMForm(version):
	case !isWanted && source != nil && sam.IsExpanded(source):
		return nil, fmt.Errorf("%s holds SAM's resources in their expanded form, and the layout does not say so\n"+
			"  Use the layout that it was split with, which has the line: sam: %s", s.Source, plan.SAMExpanded)
	case isWanted && source != nil && plan.InSAMForm(source):
		return nil, fmt.Errorf("%s is still in the SAM form, and the layout says sam: %s\n"+
			"  Only a run changes the form. Begin it with: %s", s.Source, plan.SAMExpanded, s.Command("plan"))
	case isWanted:
		return s.SAM.Expand(ctx, s.SAMRequest(version, env, layout))
	}
	return version, nil
}
