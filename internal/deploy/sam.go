package deploy

import (
	"context"
	"fmt"
	"strings"

	"splitter/internal/cfn"
	"splitter/internal/sam"
	"splitter/internal/session"
	"splitter/plan"
)

// takeDeployedForm expands the version, if the stacks hold SAM's resources in that form.
func (d *deployment) takeDeployedForm(ctx context.Context, stacks []session.Deployed) error {
	var source *cfn.Template
	if len(stacks) > 0 && stacks[0].Name == d.Source {
		source = stacks[0].Template
	}
	t, err := d.InDeployedForm(ctx, d.Template, d.environment(), d.Layout, source)
	if err == nil {
		d.Template = t
	}
	return err
}

// explainSAMsCount adds the way out to a refusal that only CloudFormation can make, since the SAM form is deployed with no translator.
func (d *deployment) explainSAMsCount(err error) error {
	if err == nil || !strings.Contains(err.Error(), "Number of resources") || !plan.InSAMForm(d.Template) {
		return err
	}
	return fmt.Errorf("%w\n  All that SAM makes is in %s. So that functions can move, put \"sam: %s\" in the layout, and run: %s --max %d",
		err, d.Source, plan.SAMExpanded, d.Command("plan"), plan.DefaultMax)
}

// outlineForEnding is takeDeployedForm for a destroy, which reads only policies, and so needs no packaged template and no layout.
func (d *deployment) outlineForEnding(ctx context.Context, system *session.System) (err error) {
	isExpanded := d.Layout.SAM == plan.SAMExpanded
	if system.Source != nil {
		isExpanded = sam.IsExpanded(system.Source.Template)
	}
	if isExpanded && len(system.Stacks()) > 0 && plan.InSAMForm(d.Template) {
		d.Template, err = d.SAM.Outline(ctx, d.SAMRequest(d.Template, d.endingEnvironment(), d.Layout))
	}
	return err
}
