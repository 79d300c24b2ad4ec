package migrate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"splitter/internal/cfn"
	"splitter/internal/impact"
	"splitter/internal/phrase"
	"splitter/internal/sam"
	"splitter/internal/session"
	"splitter/plan"
	"splitter/runbook"
)

// ErrNeedsExpansion means that a proposal calls for SAM's expanded form, and that the template could not be expanded.
var ErrNeedsExpansion = errors.New("has to be divided in SAM's expanded form")

// expansion is the source in the form that SAM's translator makes of it.
type expansion struct {
	source *cfn.Template
	// features are the toggles with which the translator gave what is deployed.
	features []string
	// renamed are the function versions that the whole template gives other ids than the source's part of it has.
	renamed []string
}

// expanded gives the survey with the expanded form as its monolith.
func (survey *Survey) expanded(ctx context.Context, s *session.Session, layout *plan.Layout) (*Survey, error) {
	source, in := survey.Stacks[0], survey.Monolith.Input
	request := s.SAMRequest(source.Template, impact.Deployed(source.Description, source.Template, nil).Environment(s.Caller), layout)
	t, features, err := s.SAM.Reproduce(ctx, request, source.Processed)
	if err != nil {
		return nil, err
	}
	result := *survey
	result.expansion, in.Template = &expansion{source: t, features: features}, t
	if len(survey.Stacks) > 1 {
		parts := slices.Clone(survey.parts)
		parts[0].Template = t
		in.Template, _ = plan.Merge(parts)
		request.Template, request.Features = survey.Monolith.Template, features
		if result.expansion.renamed, err = renamedInWhole(ctx, s.SAM, request, in.Template); err != nil {
			return nil, err
		}
	}
	if !in.Template.IsTransformed() {
		in.Processed = nil
	}
	if result.Monolith, err = plan.NewMonolith(in); err != nil {
		return nil, cfn.InFile("the expanded template of "+s.Source, err)
	}
	return &result, nil
}

// renamedInWhole finds the versions into whose ids SAM has hashed a link (F65). A deploy expands the whole, which has no links.
func renamedInWhole(ctx context.Context, translate sam.Translator, whole sam.Request, merged *cfn.Template) ([]string, error) {
	t, err := translate.Expand(ctx, whole)
	if err != nil {
		return nil, err
	}
	var ids []string
	for _, r := range merged.Resources() {
		if !t.Has(r.ID) && r.Type == "AWS::Lambda::Version" {
			ids = append(ids, r.ID)
		}
	}
	return ids, nil
}

// withSAMForm gives the layout with what the stacks show of their form, where it leaves that unsaid.
func (survey *Survey) withSAMForm(layout *plan.Layout) *plan.Layout {
	switch {
	case layout.SAM == "" && sam.IsExpanded(survey.Stacks[0].Template):
		return layout.WithSAM(plan.SAMExpanded, layout.SAMFeatures)
	case survey.expansion != nil && len(layout.SAMFeatures) == 0:
		return layout.WithSAM(plan.SAMExpanded, survey.expansion.features)
	}
	return layout
}

// checkSAMForm refuses a layout under which a deploy would not give these stacks what they have.
func (survey *Survey) checkSAMForm(layout *plan.Layout) error {
	var problems plan.Problems
	source := survey.Stacks[0]
	if layout.SAM == plan.SAMAsWritten && sam.IsExpanded(source.Template) {
		problems.Add("Write \"sam: expanded\" in the layout. Only a rollback restores the SAM form.",
			"%s holds SAM's resources in their expanded form", source.Name)
	}
	if e := survey.expansion; e != nil && !sameMembers(e.features, layout.SAMFeatures) {
		problems.Add("Give this environment a layout of its own, with that line.",
			"AWS has expanded %s as the translator does with \"sam-features: [%s]\"", source.Name, strings.Join(e.features, ", "))
	}
	return problems.Err()
}

// noteExpansion has the plan begin with the step to the expanded form.
func (survey *Survey) noteExpansion(p *runbook.Plan) {
	if survey.expansion != nil {
		p.From.Stacks[0].State.Expanded = p.Keep(survey.expansion.source).Template
	}
}

func (survey *Survey) samRisks() []string {
	if survey.expansion == nil {
		return nil
	}
	risks := []string{"The stacks will hold what SAM makes, and no longer the SAM template. " +
		"Give \"splitter deploy\" what \"sam package\" writes. It needs Python with aws-sam-translator, wherever it runs."}
	if ids := survey.expansion.renamed; len(ids) > 0 {
		risks = append(risks, "The next deploy makes "+phrase.ShortList(ids)+" anew, since SAM hashed a link into the logical id. "+
			"Lambda publishes no version of a function that has not changed, so let that deploy change their code.")
	}
	return risks
}

// proposeInEitherForm proposes in the SAM form, and in the expanded one if that will not do: it cannot meet the maximum,
// or it would replace what renamed names. The notes say why a template that only CloudFormation can expand stays as it is.
func proposeInEitherForm(
	layout *plan.Layout, limit int, propose func(*plan.Layout) (*plan.Placement, error), renamed func(*plan.Placement) []string,
) (placement *plan.Placement, notes []string, err error) {
	written, err := propose(layout)
	willDo := func() bool { return !written.IsCrowdedBySAM(layout) && len(renamed(written)) == 0 }
	if err != nil || !written.MayExpand(layout, limit) || willDo() {
		return written, nil, err
	}
	expanded, err := propose(layout.WithSAM(plan.SAMExpanded, layout.SAMFeatures))
	if unsupported, ok := errors.AsType[*sam.UnsupportedError](err); ok {
		return written, []string{"Nothing that SAM makes can move, since " + unsupported.Why + ". " + unsupported.Remedy}, nil
	} else if err != nil {
		return nil, nil, fmt.Errorf("%s %w, but %w\n  To split it in the SAM form all the same, put \"sam: %s\" in the layout",
			written.Monolith.Name(), ErrNeedsExpansion, err, plan.SAMAsWritten)
	}
	return expanded, nil, nil
}

// Outlined gives a monolith that has no account in the layout's form. In the SAM form it has the count of what SAM
// makes, or else a note that says why not.
func Outlined(
	ctx context.Context, translate sam.Translator, m *plan.Monolith, layout *plan.Layout,
) (outlined *plan.Monolith, notes []string, err error) {
	if !plan.InSAMForm(m.Template) {
		return m, nil, nil
	}
	if err := sam.CheckTransforms(m.Template); err != nil && layout.SAM == plan.SAMExpanded {
		return nil, nil, err
	}
	t, err := translate.Outline(ctx, sam.Request{Template: m.Template, Env: m.Env, Features: layout.SAMFeatures})
	in := m.Input
	switch {
	case err != nil && (layout.SAM == plan.SAMExpanded || ctx.Err() != nil):
		return nil, nil, err
	case err != nil:
		return m, []string{"What SAM makes is not counted: " + plan.ProblemsOf(err)[0].Sentence()}, nil
	case layout.SAM == plan.SAMExpanded:
		in.Template = t
	default:
		in.Outline = t
	}
	outlined, err = plan.NewMonolith(in)
	return outlined, nil, err
}

// Expanded gives a monolith that has no account as a deploy to the region would divide it.
func Expanded(ctx context.Context, translate sam.Translator, m *plan.Monolith, layout *plan.Layout, region string) (*plan.Monolith, error) {
	if layout.SAM != plan.SAMExpanded || !plan.InSAMForm(m.Template) {
		return m, nil
	}
	if region == "" {
		return nil, errors.New("what SAM makes depends on the region\n  Give it with --region")
	}
	in, request := m.Input, sam.Request{Template: m.Template, Env: m.Env, Features: layout.SAMFeatures}
	request.Env.Region = region
	var err error
	if in.Template, err = translate.Expand(ctx, request); err != nil {
		return nil, err
	}
	return plan.NewMonolith(in)
}
