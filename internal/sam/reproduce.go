package sam

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"splitter/internal/cfn"
	"splitter/internal/phrase"
	"splitter/plan"
)

// Reproduce is Expand for a template that is deployed. The translator is trusted only if it gives the processed
// template that CloudFormation has (F84). If need be it tries the service's feature toggles, and gives those that are on.
func (translate Translator) Reproduce(
	ctx context.Context, r Request, processed *cfn.Template,
) (expanded *cfn.Template, features []string, err error) {
	if id := deploysAlways(r.Template); id != "" {
		return nil, nil, unsupported(id+" has AlwaysDeploy, for which SAM puts the time into a logical id",
			"Deploy once without it. You can put it back after the split.")
	}
	expanded, translation, err := translate.expand(ctx, r)
	if err != nil {
		return nil, nil, err
	}
	hidden := secretsWrittenOut(r.Template)
	found := differences(expanded, processed, hidden)
	if len(found) == 0 {
		return expanded, r.Features, nil
	}
	for _, r.Features = range combinations(translation.Features) {
		if other, err := translate.Expand(ctx, r); err == nil && len(differences(other, processed, hidden)) == 0 {
			return other, r.Features, nil
		}
	}
	if name := hidden.firstHashed(expanded, processed); name != "" {
		return nil, nil, unsupportedSecret(name)
	}
	remedy := "Upgrade it with: " + upgradeCommand() +
		"\n  If it is the latest, deploy the stack once as it is, so that AWS expands it anew"
	if cfn.Mentions(r.Template.Root, "?") {
		remedy += "\n  If the template has non-ASCII text, which AWS returns as question marks, give the packaged file with --template"
	}
	return nil, nil, fmt.Errorf("aws-sam-translator %s does not reproduce what is deployed: it differs in %s\n  %s",
		translation.Version, phrase.List(found), remedy)
}

func deploysAlways(t *cfn.Template) string {
	if t.Root.Get("Globals", "Api", "AlwaysDeploy").Scalar() == "true" {
		return "Globals"
	}
	for _, r := range t.Resources() {
		if r.Type == "AWS::Serverless::Api" && r.Properties().Get("AlwaysDeploy").Scalar() == "true" {
			return r.ID
		}
	}
	return ""
}

// combinations lists every choice among the names.
func combinations(names []string) [][]string {
	all := [][]string{nil}
	for _, name := range names {
		for _, earlier := range all {
			all = append(all, append(slices.Clone(earlier), name))
		}
	}
	return all
}

// differences names what two templates disagree on. It quotes no value, since a processed template may hold a secret.
func differences(expanded, processed *cfn.Template, hidden secrets) []string {
	var found, untransformed []string
	for _, r := range expanded.Resources() {
		deployed, exists := processed.Resource(r.ID)
		switch {
		case exists && (plan.IsFromRepository(r.Node) || plan.HasHostedRotation(r)):
			untransformed = append(untransformed, r.ID)
		case !exists:
			found = append(found, r.ID+" (not deployed)")
		default:
			found = append(found, hidden.differingKeys(r.ID+".", r.Node.Without("Properties"), deployed.Node.Without("Properties"))...)
			found = append(found, hidden.differingKeys(r.ID+".", r.Properties(), deployed.Properties())...)
		}
	}
	for _, r := range processed.Resources() {
		isMadeLater := slices.ContainsFunc(untransformed, func(id string) bool { return strings.HasPrefix(r.ID, id) })
		if !expanded.Has(r.ID) && !isMadeLater {
			found = append(found, r.ID+" (only deployed)")
		}
	}
	for _, section := range []string{"Conditions", "Outputs"} {
		found = append(found, hidden.differingKeys(section+".", expanded.Section(section), processed.Section(section))...)
	}
	return found
}

func (hidden secrets) differingKeys(prefix string, a, b *cfn.Node) []string {
	var keys []string
	for _, f := range slices.Concat(a.Entries(), b.Entries()) {
		if !hidden.agree(a.Get(f.Key), b.Get(f.Key)) && !slices.Contains(keys, prefix+f.Key) {
			keys = append(keys, prefix+f.Key)
		}
	}
	return keys
}
