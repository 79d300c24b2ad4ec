package passes

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"splitter/internal/cfn"
	"splitter/internal/stackconfig"
	"splitter/plan"
)

func isOwnOutput(name string) bool { return name == Marker || strings.HasPrefix(name, valuePrefix) }

// frameChanges reports whether a stack has something to take, besides resources and outputs, that
// could fail: its creation, a parameter's value, or a setting.
func (p *Plan) frameChanges(s *work) bool {
	if s.Wanted == nil || s.Deployed == nil {
		return s.Wanted != nil
	}
	had, want := s.Deployed.Settings, s.Wanted.Settings
	sameTags := maps.Equal(stackconfig.SendableTags(had.Tags), stackconfig.SendableTags(want.Tags))
	// A role can be changed, but not taken away (F47).
	sameRole := want.RoleARN == "" || want.RoleARN == had.RoleARN
	if s.Differs || !sameTags || !sameRole {
		return true
	}
	// A value that waits under another name has been taken.
	has := map[string]bool{}
	for name := range s.before.Values {
		has[BaseName(name)] = has[BaseName(name)] || p.hasValue(s, name, BaseName(name))
	}
	return slices.ContainsFunc(s.Wanted.Template.Parameters(), func(parameter cfn.Parameter) bool {
		taken, declared := has[parameter.Name]
		return declared && !taken && !ReadsLink(parameter) && !p.hasValue(s, parameter.Name, parameter.Name)
	})
}

// hasValue reports whether a deployed parameter holds what a wanted one is to.
func (p *Plan) hasValue(s *work, deployed, wanted string) bool {
	parameter, declared := s.Wanted.Template.Parameter(wanted)
	has, resolved := s.before.Values[deployed]
	if key, stored := s.before.Keys[deployed]; stored && !resolved {
		has, resolved = p.world.Store[key]
	}
	if !declared || !resolved {
		return false
	}
	if ReadsLink(parameter) {
		stored, exists := p.world.Store[parameter.Default]
		return exists && cfn.SameMangled(has, stored)
	}
	return cfn.SameMangled(has, p.world.argument(s.Stack, wanted).Seen)
}

// Unsettled reports whether a stack differs from its final form in anything that a later deploy goes by.
func (p *Plan) Unsettled(stackName string) bool {
	s := p.stacks[stackName]
	if s.Deployed == nil || s.Wanted == nil {
		return s.Deployed != nil || s.Wanted != nil
	}
	deployed, wanted := s.Deployed.Template, s.Wanted.Template
	for _, parameter := range wanted.Parameters() {
		was, _ := deployed.Parameter(parameter.Name)
		argument := p.world.argument(s.Stack, parameter.Name)
		switch {
		case !p.hasValue(s, parameter.Name, parameter.Name):
			return true
		case ReadsLink(parameter) || !parameter.IsStored() || parameter.NoEcho:
		case !was.IsStored() && p.hasMoved(parameter, argument):
			wanted = wanted.Plain(parameter.Name)
		case s.before.Keys[parameter.Name] != argument.Text:
			return true
		}
	}
	_, hasRecord := plan.RecordOf(deployed)
	_, wantsRecord := plan.RecordOf(wanted)
	// A stack that has no record gets one with its next operation, and is given none for that alone.
	recordDiffers := hasRecord && wantsRecord &&
		!deployed.Root.Get("Metadata", plan.Reserved).Equal(wanted.Root.Get("Metadata", plan.Reserved))
	return recordDiffers || s.hasYetToInherit() || !Essence(deployed).EqualMangled(Essence(wanted))
}

// hasMoved reports whether an SSM-typed parameter's key no longer holds what the deploy is to use (F44).
func (p *Plan) hasMoved(parameter cfn.Parameter, argument Argument) bool {
	stored, exists := p.world.Store[argument.Text]
	differs := !exists || !cfn.SameMangled(stored, argument.Seen)
	return parameter.IsStored() && !parameter.NoEcho && cfn.IsKnown(cfn.NewString(argument.Seen)) && differs
}

// Essence is what makes a difference to a stack (F7).
func Essence(t *cfn.Template) *cfn.Node {
	var parameters []cfn.Field
	for _, p := range t.Parameters() {
		parameters = append(parameters, cfn.Pair(p.Name, cfn.NewStrings(p.Type, fmt.Sprint(p.NoEcho))))
	}
	rest := t.Root.Without("Description", "Metadata", "AWSTemplateFormatVersion", "Rules")
	return cfn.NewMap(rest.Fields...).With("Parameters", cfn.NewMap(parameters...))
}
