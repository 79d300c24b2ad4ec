package session

import (
	"context"
	"fmt"
	"strings"

	"golang.org/x/sync/errgroup"

	"splitter/internal/cfn"
	"splitter/internal/stack"
	"splitter/plan"
	"splitter/runbook"
)

// Deployed is one live stack.
type Deployed struct {
	*stack.Description
	Layer     string
	Template  *cfn.Template
	Processed *cfn.Template
	Resources map[string]stack.Resource
}

// ReadStack reads all there is to know of a stack. truth, if not nil, must be its template.
func (s *Session) ReadStack(ctx context.Context, description *stack.Description, truth *cfn.Template) (Deployed, error) {
	original := func(ctx context.Context) (string, error) {
		return s.Cloud.Template(ctx, description.ID, stack.Original)
	}
	return s.readStack(ctx, description, truth, original)
}

func (s *Session) readStack(
	ctx context.Context, description *stack.Description, truth *cfn.Template, original func(context.Context) (string, error),
) (Deployed, error) {
	d := Deployed{Description: description, Resources: map[string]stack.Resource{}}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) { d.Settings.Policy, err = s.Cloud.StackPolicy(ctx, d.ID); return err })
	group.Go(func() error {
		resources, err := s.Cloud.Resources(ctx, d.ID)
		for _, r := range resources {
			if r.Status != "DELETE_COMPLETE" {
				d.Resources[r.LogicalID] = r
			}
		}
		return err
	})
	group.Go(func() error {
		text, err := original(ctx)
		if err != nil {
			return err
		}
		if d.Template, err = trueTemplate(d.Name, cfn.RestoreText(text), truth); err != nil {
			return err
		}
		if truth == nil {
			d.Template = respelled(d.Template, s.OtherVersion)
		}
		if !d.Template.IsTransformed() && plan.MayGrow(d.Template) == "" {
			return nil
		}
		if text, err = s.Cloud.Template(ctx, d.ID, stack.Processed); err != nil {
			return err
		}
		if d.Processed, err = cfn.Parse(text); err != nil {
			return cfn.InFile("the processed template of "+d.Name, err)
		}
		return nil
	})
	err := group.Wait()
	return d, err
}

// TrueTextRemedy says what to do about a template that came back with characters lost (F41).
const TrueTextRemedy = "CloudFormation returns each non-ASCII character as a question mark. " +
	"Give the file that was deployed, with: splitter plan --template FILE"

func trueTemplate(name, deployedText string, truth *cfn.Template) (*cfn.Template, error) {
	deployed, err := cfn.Parse(deployedText)
	switch {
	case truth == nil && err != nil && strings.Contains(deployedText, "?"):
		return nil, fmt.Errorf("%w\n  %s", cfn.InFile("the template of "+name, err), TrueTextRemedy)
	case truth == nil && err != nil:
		return nil, cfn.InFile("the template of "+name, err)
	case truth == nil, err == nil && plan.TombstoneOf(deployed) != "":
		// The true text of a stack that is split already is that of the whole, and is checked later.
		return deployed, nil
	case err == nil && runbook.SameTemplate(deployed, truth),
		cfn.SameMangled(strings.Join(strings.Fields(deployedText), " "), strings.Join(strings.Fields(truth.Text()), " ")):
		return truth, nil
	}
	return nil, fmt.Errorf("the template given is not the one that %s has deployed\n"+
		"  Give the deployed version, or leave out --template", name)
}
