package sam

import (
	"context"
	"errors"

	"splitter/internal/cfn"
	"splitter/plan"
)

// AsService runs the translator on a template's tree, for a model of CloudFormation. It gives the tree itself
// if no translator is installed. Applications from the repository are left for the model to expand.
func (translate Translator) AsService(root *cfn.Node, env cfn.Environment) (*cfn.Node, error) {
	// The service hides no value from its transform.
	visible := root.Get("Parameters").MapChildren(func(p *cfn.Node) *cfn.Node { return p.Without("NoEcho") })
	t := cfn.New(cfn.WithSection(root, "Parameters", visible).With("Transform", cfn.NewString(cfn.Serverless)), cfn.JSON)
	if !plan.InSAMForm(t) {
		return root, nil
	}
	expanded, err := translate.Outline(context.Background(), Request{Template: t, Env: env})
	if errors.Is(err, ErrNoTranslator) {
		return root, nil
	} else if err != nil {
		return nil, err
	}
	return cfn.WithSection(expanded.WithEntry("Metadata", marker, nil).Root, "Parameters", root.Get("Parameters")), nil
}
