package passes

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"splitter/internal/cfn"
	"splitter/internal/impact"
	"splitter/internal/stack"
	"splitter/plan"
	"splitter/runbook"
)

// Operation is what a pass does to its stack.
type Operation string

// The operations.
const (
	CreateStack     Operation = "create"
	UpdateStack     Operation = "update"
	ImportIntoStack Operation = "import"
	DeleteStack     Operation = "delete"
)

// Pass is one operation on one stack.
type Pass struct {
	Stack     *Stack
	Operation Operation
	// Purpose is set for a pass that only prepares another, and changes no resource.
	Purpose  string
	Template *cfn.Template
	// Arguments has every parameter of the template.
	Arguments map[string]Sent
	Settings  stack.Settings
	Imports   []stack.ResourceImport
	// Originals are what Imports names.
	Originals []impact.Original

	// Changes are what the pass is to do, by logical id. Held are the resources that wait for a later one.
	Changes map[string]impact.Change
	Held    map[string]bool
	// LeftBehind are the resources that are in no stack for good, once the pass has run.
	LeftBehind []Leftover
	// Remember are the originals that leave with no note in the stack's memory.
	Remember []impact.Original
	// Asks are the values that its outputs will show.
	Asks []cfn.Reference
	// MustBeStored says that later deploys go by something in it, even if CloudFormation counts that as no change.
	MustBeStored bool
	// EditsPolicies says that the passes after it go by the deletion policies that it sets.
	EditsPolicies bool
	// Irreversible says that the old version cannot be had back whole after it.
	Irreversible bool

	// isInterim is set by Mark, also where there is no room for the marker.
	isInterim bool
	// secretlyNamed are the stack's new resources whose names are made from a secret.
	secretlyNamed []string
}

// Sent is what a pass gives one parameter.
type Sent struct {
	Argument
	// Keep says that the stack keeps what it has.
	Keep bool
}

// Leftover is a resource that goes on existing in no stack.
type Leftover struct {
	impact.Original
	Why string
	// IfReplaced says that it is left only if the pass gives its logical id another resource.
	IfReplaced bool
}

// IsPartial reports whether the stack needs another pass after this one.
func (pass *Pass) IsPartial() bool {
	return pass.isInterim || pass.Purpose != "" || pass.Template != nil && runbook.IsMidDeploy(pass.Template)
}

// Mark adds the marker, with another value than the deployed one. It reports false if there is no
// room among the outputs, or the pass is marked already.
func (pass *Pass) Mark() bool {
	pass.isInterim = true
	value := cfn.NewMap(cfn.Pair("Value", cfn.NewString("under way")))
	if pass.Stack.deployedTemplate().Root.Get("Outputs", Marker).Equal(value) {
		value = cfn.NewMap(cfn.Pair("Value", cfn.NewString("still under way")))
	}
	outputs := pass.Template.Section("Outputs")
	if outputs.Get(Marker).Equal(value) || len(outputs.Without(Marker).Entries()) >= plan.MaxOutputs {
		return false
	}
	pass.Template = pass.Template.WithEntry("Outputs", Marker, value)
	return true
}

// ForceChange adds something that CloudFormation counts as a change: the marker, or else a placeholder.
// It reports false if it has nothing left to add.
func (pass *Pass) ForceChange() bool {
	if pass.Mark() {
		return true
	}
	had := pass.Template.Has(runbook.Placeholder)
	pass.Template = pass.Template.WithEntry("Resources", runbook.Placeholder, runbook.PlaceholderResource())
	return !had
}

// WithoutSecretNames gives CloudFormation's reason for a failure, unless that may quote a name made from a
// secret, which nobody here knows in order to hide it. failed is the resource that failed, if one did.
func (pass *Pass) WithoutSecretNames(failed, reason string) string {
	words := strings.FieldsFunc(reason, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	for _, id := range pass.secretlyNamed {
		if id == failed || slices.Contains(words, id) {
			return "the reason is not shown, since it may quote the name of " + id + ", which is made from a NoEcho value or a secret. " +
				"Most often that name is taken or not valid. If an operation ran, the stack's events say more."
		}
	}
	return reason
}

// Rewrites reports whether a property's text, or a parameter in it, is not as deployed.
func (pass *Pass) Rewrites(id, property string) bool {
	deployed := pass.Stack.deployedTemplate()
	text := pass.Template.Root.Get("Resources", id, "Properties", property)
	if !text.EqualMangled(deployed.Root.Get("Resources", id, "Properties", property)) {
		return true
	}
	needs := pass.Template.Needs(text)
	return len(needs.Parameters)+len(needs.Conditions)+len(needs.Mappings) > 0
}

// Fingerprint is the same for two passes that send a stack the same, whatever their marker says.
func (pass *Pass) Fingerprint() string {
	text := ""
	if pass.Template != nil {
		text = pass.Template.WithEntry("Outputs", Marker, nil).Root.Canonical()
	}
	return fmt.Sprintf("%s %s %x", pass.Stack.Name, pass.Operation, sha256.Sum256(fmt.Append(nil, text, pass.Arguments)))
}

// Apply notes that a pass has run, with what AWS then reports of its stack.
func (w *World) Apply(pass *Pass, description *stack.Description, resources map[string]stack.Resource) {
	s := pass.Stack
	for _, r := range s.deployedTemplate().Resources() {
		if plan.IsLink(r.ID) && (pass.Template == nil || !pass.Template.Has(r.ID)) {
			delete(w.Store, plan.LinkPath(r))
		}
	}
	for id := range pass.Changes {
		delete(w.Live, s.at(id))
	}
	w.Remembered = append(w.Remembered, pass.Remember...)
	if pass.Operation == DeleteStack {
		s.Deployed = nil
		return
	}
	if s.Deployed != nil {
		description.Settings.Policy = s.Deployed.Settings.Policy
	}
	s.Deployed = &Deployed{Description: description, Template: pass.Template, Resources: resources, Hidden: map[string]string{}}
	for name, sent := range pass.Arguments {
		if impact.IsSecretToken(sent.Seen) {
			s.Deployed.Hidden[name] = sent.Seen
		}
	}
	if pass.Purpose == "" {
		maps.DeleteFunc(s.Unseen, func(id string, _ bool) bool { return !pass.Held[id] })
		s.Differs, s.Asked = false, map[cfn.Reference]bool{}
	}
	for _, value := range pass.Asks {
		s.Asked[value] = true
	}
}

func newPass(s *work) *Pass {
	pass := &Pass{
		Stack: s.Stack, Operation: UpdateStack, Changes: map[string]impact.Change{}, Held: map[string]bool{}, Arguments: map[string]Sent{},
	}
	if pass.secretlyNamed = s.secretlyNamed; s.Deployed == nil {
		pass.Operation, pass.Settings = CreateStack, s.Wanted.Settings
	} else {
		pass.Settings = s.Deployed.Settings
	}
	return pass
}

// nextPass gives a stack all whose turn has come, or the pass that must come before that.
func (p *Plan) nextPass(s *work) *Pass {
	if adoption := p.adoptForDeletion(s); adoption != nil {
		return adoption
	}
	mayGoWhole := func() bool { return holdsOnlyOwn(s) || p.world.Ending != nil }
	if s.Wanted == nil && p.ready(s.frame) && len(s.setAside) == 0 && mayGoWhole() {
		return p.deleteWhole(s)
	}
	c := p.compose(s)
	if unasked := s.unasked(c.unlearned); len(unasked) > 0 {
		return p.learn(s, s.Deployed.Template, unasked)
	}
	c.pass.MustBeStored = p.Unsettled(s.Name) || len(s.setAside) > 0
	return c.pass
}

func holdsOnlyOwn(s *work) bool {
	return !slices.ContainsFunc(s.Deployed.Template.Resources(), func(r cfn.Resource) bool { return !runbook.IsOurs(r) })
}
