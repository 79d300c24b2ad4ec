package impact

import (
	"fmt"
	"slices"
	"strings"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
	"splitter/internal/stack"
	"splitter/plan"
)

// These start the labels of values that a version makes anew, or may.
const (
	surelyNew  = "the new "
	perhapsNew = "the perhaps new "
)

// copyOf is one physical resource: the deployed one at a place, or an original that once was there.
type copyOf struct {
	Place
	typeName, physicalID string
}

func (r *Report) deployedAt(place Place) copyOf {
	c := copyOf{Place: place}
	if m := r.Before.byName[place.Stack]; m != nil {
		c.typeName, c.physicalID = m.Resources[place.LogicalID].Type, m.Resources[place.LogicalID].PhysicalID
	}
	return c
}

// token stands for Ref, or an attribute, of one physical resource.
func (r *Report) token(c copyOf, attribute string) *cfn.Node {
	label := cfn.Reference{Name: c.String(), Attribute: attribute}.String()
	if c.physicalID != r.deployedAt(c.Place).physicalID {
		label += " of " + c.physicalID
	}
	return cfn.Unknown(label)
}

func isRef(typeName, attribute string) bool {
	return attribute == "" || slices.Equal(catalog.Lookup(typeName).RefKeys, []string{attribute})
}

func (r *Report) valueOf(c copyOf, attribute string) *cfn.Node {
	token := r.token(c, attribute)
	if value := r.known[token.Text]; value != nil {
		return value
	}
	if c.physicalID != "" && isRef(c.typeName, attribute) {
		return cfn.NewString(c.physicalID)
	}
	return token
}

func (r *Report) readBefore(place Place, attribute string) *cfn.Node {
	if r.IsSecret(place, attribute) {
		return r.token(r.deployedAt(place), attribute)
	}
	value := r.valueOf(r.deployedAt(place), attribute)
	if written := r.Before.echo(place, attribute); written != nil && !cfn.IsKnown(value) {
		return written
	}
	return value
}

// echo gives an attribute that only repeats a property, as an SSM parameter's Value does, and nil for any other.
func (s *Side) echo(place Place, attribute string) *cfn.Node {
	if written, _ := s.Resource(place); written.Type != plan.LinkType || attribute != "Value" {
		return nil
	}
	return s.Properties(place).Get(attribute)
}

func (r *Report) readAfter(place Place, attribute string) *cfn.Node {
	if old, paired := r.question.StandsFor[place]; paired {
		return r.readBefore(old, attribute)
	}
	label := cfn.Reference{Name: place.String(), Attribute: attribute}.String()
	change := r.Change(place)
	switch echo := r.After.echo(place, attribute); {
	case echo != nil && !sameValue(r.Before.echo(place, attribute), echo) && !isSettledByLiveValue(change, attribute):
		return echo
	case echo != nil:
		return r.readBefore(place, attribute)
	case change.TakesBack != nil:
		return r.readTakenBack(change, attribute, label)
	case change.Action == Create:
		return r.readNew(place, attribute, label)
	case r.question.StandsFor != nil:
	case change.Action == Replace && change.Renews():
		return r.readNew(place, attribute, label)
	case change.Renews(), change.MayVanish, catalog.AttributeMayChange(catalog.DeployedType(change.Type), attribute, change.Properties):
		return cfn.Unknown(perhapsNew + label)
	}
	return r.readBefore(place, attribute)
}

// isSettledByLiveValue recognises a property that is written another way, and that the resource has shown to be the same.
func isSettledByLiveValue(change Change, property string) bool {
	return change.Action != Create && change.TakesBack == nil && !slices.Contains(change.Properties, property)
}

func (r *Report) readTakenBack(change Change, attribute, label string) *cfn.Node {
	original := change.TakesBack
	edited := differingKeys(r.propertiesOf(original), r.After.Properties(change.Place))
	if catalog.AttributeMayChange(original.Type, attribute, edited) {
		return cfn.Unknown(perhapsNew + label)
	}
	return r.valueOf(original.copy(), attribute)
}

// readNew knows Ref of a resource that is still to be made, if that is its name.
func (r *Report) readNew(place Place, attribute, label string) *cfn.Node {
	written, _ := r.After.Resource(place)
	facts := catalog.Lookup(written.Type)
	refIsName := slices.Equal(facts.RefKeys, []string{facts.NameProperty})
	if name := r.plainName(place); attribute == "" && refIsName && name != nil && name.Text != r.deployedAt(place).physicalID {
		return name
	}
	// Any other attribute may be as the old one's was: a port, a zone, or the id of its VPC.
	isItsOwnARN := strings.HasSuffix(attribute, "Arn") && !slices.Contains(facts.Properties, attribute)
	if !isRef(written.Type, attribute) && !isItsOwnARN {
		return cfn.Unknown(perhapsNew + label)
	}
	return cfn.Unknown(surelyNew + label)
}

// learn reads off what the deployed stacks show: which hidden conditions hold, and the values that
// links and outputs carry. No API gives an attribute's value (F46).
func (r *Report) learn() {
	for _, m := range r.Before.members {
		r.learnConditions(m)
	}
	for _, m := range r.Before.members {
		for _, link := range m.Template.Resources() {
			if stored, exists := r.question.Store[plan.LinkPath(link)]; exists && plan.IsLink(link.ID) {
				r.learnValue(m, link.Properties().Get("Value"), stored)
			}
		}
		for _, f := range m.Template.Section("Outputs").Entries() {
			// A question mark may stand for a lost character (F41).
			if shown, exists := m.Outputs[f.Key]; exists && !strings.Contains(shown.Value, "?") {
				r.learnValue(m, f.Value.Get("Value"), shown.Value)
			}
		}
	}
	for i := range r.question.Originals {
		r.recall(&r.question.Originals[i])
	}
}

func (r *Report) learnConditions(m *member) {
	eval := cfn.NewEvaluator(m.Template, m.Environment(r.question.Caller))
	note := func(condition string, holds bool) {
		if token, err := eval.Condition(condition); err == nil && !token.Is(cfn.Bool) {
			r.truths[token.Text] = cfn.NewBool(holds)
		}
	}
	for _, resource := range m.Template.Resources() {
		_, listed := m.Resources[resource.ID]
		mayBeRenamed := plan.IsServerless(resource.Type) && catalog.DeployedType(resource.Type) == resource.Type
		if m.Resources != nil && !mayBeRenamed {
			note(resource.Condition, listed)
		}
	}
}

func (r *Report) learnValue(m *member, expression *cfn.Node, actual string) {
	read, value, ok := m.solve(expression, actual)
	if place := (Place{m.Name, read.Name}); ok && !r.IsSecret(place, read.Attribute) {
		if token := r.token(r.deployedAt(place), read.Attribute).Text; r.known[token] == nil {
			r.known[token] = value
		}
	}
}

// solve finds the one value that an expression reads, from the text that it came to.
func (m *member) solve(expression *cfn.Node, actual string) (cfn.Reference, *cfn.Node, bool) {
	evaluated, _ := m.bare.Eval(expression)
	token, value, ok := cfn.Solve(evaluated.Scalar(), actual)
	for _, read := range cfn.References(expression) {
		if ok && m.Template.Has(read.Name) && cfn.Unknown(read.String()).Text == token {
			return read, value, true
		}
	}
	return cfn.Reference{}, nil, false
}

// Value gives what Ref, or an attribute, of a deployed resource is now, if that is certain and no secret.
func (r *Report) Value(place Place, attribute string) (*cfn.Node, bool) {
	c := r.deployedAt(place)
	if r.IsSecret(place, attribute) {
		return nil, false
	}
	if value := r.known[r.token(c, attribute).Text]; value != nil {
		return value, true
	}
	if value := r.Before.echo(place, attribute); value != nil {
		return value, cfn.IsKnown(value) && cfn.CountDynamicReferences(value) == 0
	}
	// An import can give a physical id another form than Ref has (F27).
	refIsID := c.physicalID != "" && !strings.ContainsAny(c.physicalID, "|?") && !catalog.RefChangesOnImport(c.typeName)
	return cfn.NewString(c.physicalID), attribute == "" && refIsID
}

// Name gives the identifier that a new resource will have, if that follows from a name which the version writes out.
func (r *Report) Name(place Place) stack.Identifier {
	written, _ := r.After.Resource(place)
	facts := catalog.Lookup(written.Type)
	name, at := r.plainName(place), r.question.Caller
	switch {
	case name == nil || !facts.Importable:
	case slices.Equal(facts.Keys, []string{facts.NameProperty}):
		return stack.Identifier{{Key: facts.NameProperty, Value: name.Text}}
	case written.Type == "AWS::SNS::Topic":
		return stack.Identifier{{Key: "TopicArn", Value: fmt.Sprintf("arn:%s:sns:%s:%s:%s", at.Partition, at.Region, at.Account, name.Text)}}
	case written.Type == "AWS::SQS::Queue" && at.Partition == "aws":
		return stack.Identifier{{Key: "QueueUrl", Value: fmt.Sprintf("https://sqs.%s.amazonaws.com/%s/%s", at.Region, at.Account, name.Text)}}
	}
	return nil
}

func (r *Report) plainName(place Place) *cfn.Node {
	written, _ := r.After.Resource(place)
	name := r.After.Properties(place).Get(catalog.Lookup(written.Type).NameProperty)
	if !cfn.IsPlainValue(name) {
		return nil
	}
	return name
}
