// Package passes works out what a deploy does next. It takes the stacks as they are and as they are
// wanted, asks impact what differs and schedule in which order, and writes the template of each
// stack operation, or pass, of the next wave.
//
// It is pure and keeps no position. The caller runs a wave, notes what that made of the stacks, and
// asks again, so a deploy that is run again carries on, and going back is one more deploy.
package passes

import (
	"strings"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
	"splitter/internal/impact"
	"splitter/internal/stack"
	"splitter/internal/stackconfig"
	"splitter/plan"
	"splitter/runbook"
)

// World is all that is known of one environment.
type World struct {
	Caller stack.Caller
	Source string
	// Stacks are in the layout's order.
	Stacks []*Stack
	// Store is what Parameter Store holds. A link whose value cannot be trusted is left out.
	Store map[string]string
	// Secrets gives the NoEcho values that are in hand, by token.
	Secrets map[string]string
	// Truths gives, by token, the conditions on hidden values that CloudFormation was asked about.
	// It is nil if it may not be asked.
	Truths map[string]*cfn.Node
	// Live holds the live properties of the deployed resources that have been read.
	Live map[impact.Place]*cfn.Node
	// Moved is for impact.Question. It has an entry for each resource that has been looked at.
	Moved map[impact.Physical][]string

	// Remembered are originals that no stack's memory lists.
	Remembered []impact.Original
	// LiveOriginals holds the live properties of the originals that have been read, by key.
	LiveOriginals map[string]*cfn.Node
	// Unusable holds the keys of originals that cannot be imported.
	Unusable map[string]bool
	// Undone is set while a failed deploy goes back.
	Undone *Found
	// Ending is set while the whole environment is destroyed.
	Ending *Ending
}

// NewWorld makes a world with no stacks.
func NewWorld(caller stack.Caller, source string) *World {
	return &World{
		Caller: caller, Source: source, Secrets: map[string]string{}, Moved: map[impact.Physical][]string{},
		Live: map[impact.Place]*cfn.Node{}, LiveOriginals: map[string]*cfn.Node{}, Unusable: map[string]bool{},
	}
}

// Stack is one stack of the environment.
type Stack struct {
	Name string
	// Deployed is nil while there is no such stack, and Wanted for one that is to go.
	Deployed *Deployed
	Wanted   *Wanted

	// Unseen holds the resources that CloudFormation says would change, though their templates do
	// not show it, and Differs says the same of the stack as a whole.
	Unseen  map[string]bool
	Differs bool
	// Asked holds the values that an output has been added for.
	Asked map[cfn.Reference]bool
	// FoundNested holds the paths of the stores that its nested stacks had before its first operation. It is nil until then.
	FoundNested map[string]bool
}

// Deployed is a live stack.
type Deployed struct {
	*stack.Description
	// Template has its loops expanded.
	Template  *cfn.Template
	Resources map[string]stack.Resource
	// Hidden gives a token for the value of each parameter that must not or cannot be seen.
	Hidden map[string]string
}

// Wanted is what a stack is to become.
type Wanted struct {
	Template *cfn.Template
	// Arguments has every parameter but those that read a link.
	Arguments map[string]Argument
	Settings  stack.Settings
}

// Argument is the value of one parameter.
type Argument struct {
	// Text is the value, or the key of an SSM-typed parameter. It is empty for one that can only be kept.
	Text string
	// Seen is what the template sees: the value, what the key held when the deploy began, or a token.
	Seen string
	// Given says that the operator gave it, so that it is sent even where it looks unchanged.
	Given bool
}

// The names that exist only while a deploy is under way.
const (
	// Marker is an output of a stack that has yet to take its final template. It also makes
	// CloudFormation store an edit that it counts as no change (F1, F7).
	Marker = runbook.DeployOutput
	// nextPrefix goes before the name of a parameter, condition or mapping whose deployed meaning is still needed.
	nextPrefix = plan.Reserved + "Next"
	// valuePrefix starts the outputs through which a deploy learns values (F46).
	valuePrefix = plan.Reserved + "Value"
	// oldPrefix starts the id under which a replaced original is imported, in order to be deleted.
	oldPrefix = plan.Reserved + "Old"
)

// BaseName is the name in the whole template of a parameter that a pass may have renamed.
func BaseName(parameter string) string {
	for strings.HasPrefix(parameter, nextPrefix) {
		parameter = strings.TrimPrefix(parameter, nextPrefix)
	}
	return parameter
}

// IsOld reports whether a logical id is that of a replaced original, imported in order to be deleted.
func IsOld(id string) bool { return strings.HasPrefix(id, oldPrefix) }

// ReadsLink reports whether a parameter takes its value from a link.
func ReadsLink(p cfn.Parameter) bool {
	return isLinkRead(p.Name) && p.IsStored()
}

func isLinkRead(parameter string) bool {
	_, isRead := plan.LinkRead(BaseName(parameter))
	return isRead
}

var noTemplate = cfn.Empty()

func (s *Stack) deployedTemplate() *cfn.Template {
	if s.Deployed == nil {
		return noTemplate
	}
	return s.Deployed.Template
}

func (s *Stack) wantedTemplate() *cfn.Template {
	if s.Wanted == nil {
		return noTemplate
	}
	return s.Wanted.Template
}

func (s *Stack) at(id string) impact.Place { return impact.Place{Stack: s.Name, LogicalID: id} }

func (s *Stack) physicalID(id string) string {
	if s.Deployed == nil {
		return ""
	}
	return s.Deployed.Resources[id].PhysicalID
}

// Permits reports whether the stack's policy, if it has one, allows an action such as "Update:Delete".
func (s *Stack) Permits(action, id, typeName string) bool {
	if s.Deployed == nil || s.Deployed.Settings.Policy == "" {
		return true
	}
	return stackconfig.ParsePolicy(s.Deployed.Settings.Policy).Permits(action, cfn.Resource{ID: id, Type: catalog.DeployedType(typeName)})
}

// Described gives the stack as impact takes it.
func (d *Deployed) Described() impact.Stack {
	described := impact.Deployed(d.Description, d.Template, d.Resources)
	for name, token := range d.Hidden {
		described.Values[name] = token
	}
	return described
}

// Stack finds a stack by name.
func (w *World) Stack(name string) *Stack {
	for _, s := range w.Stacks {
		if s.Name == name {
			return s
		}
	}
	return nil
}

func (w *World) holders(templateOf func(*Stack) *cfn.Template) map[string]string {
	holders := map[string]string{}
	for _, s := range w.Stacks {
		for _, r := range templateOf(s).Resources() {
			if !plan.IsTombstone(r) {
				holders[r.ID] = s.Name
			}
		}
	}
	return holders
}

// argument is the wanted value of a parameter that reads no link.
func (w *World) argument(s *Stack, name string) Argument {
	if name != plan.SourceIDParameter {
		return s.Wanted.Arguments[name]
	}
	if source := w.Stack(w.Source).Deployed; source != nil {
		return Argument{Text: source.ID, Seen: source.ID}
	}
	return Argument{Text: unread, Seen: cfn.Unknown("the id of " + w.Source).Text}
}

func (w *World) question() impact.Question {
	q := impact.Question{Caller: w.Caller, Store: w.Store, Secrets: w.Secrets, Truths: w.Truths, Live: w.Live, Moved: w.Moved}
	if w.Undone != nil {
		q.Found = w.Undone.places
	}
	for _, s := range w.Stacks {
		after := impact.Stack{Name: s.Name, Template: s.wantedTemplate(), Values: map[string]string{}, Keys: map[string]string{}}
		if s.Deployed != nil {
			q.Before, after.ID = append(q.Before, s.Deployed.Described()), s.Deployed.ID
			for _, entry := range MemoryOf(s.Deployed.Template).SetAside {
				q.Originals = append(q.Originals, entry.Original)
			}
		}
		if s.Wanted == nil {
			continue
		}
		for _, p := range after.Template.Parameters() {
			if !ReadsLink(p) {
				after.Values[p.Name] = w.argument(s, p.Name).Seen
			}
		}
		after.NotificationARNs = s.Wanted.Settings.NotificationARNs
		q.After = append(q.After, after)
	}
	q.Originals = append(q.Originals, w.Remembered...)
	for i, original := range q.Originals {
		if w.Unusable[original.Key()] {
			q.Originals[i].Identifier = nil
		}
	}
	return q
}
