package deploy

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"splitter/internal/cfn"
	"splitter/internal/deploy/passes"
	"splitter/internal/draft"
	"splitter/internal/impact"
	"splitter/internal/stack"
	"splitter/internal/stackconfig"
	"splitter/internal/stackop"
)

const changeSetLabel = "deploy"

// operation is a pass on its way through CloudFormation.
type operation struct {
	*passes.Pass
	// isPreview is set for one that is only checked, and isExact if that has all of its links' values.
	isPreview, isExact bool

	changeSet *stackop.ChangeSet
	// changes are what the templates and the change set show together, once isConfirmed.
	changes     []impact.Change
	isConfirmed bool
	// listed holds the logical ids in the change set.
	listed map[string]bool
	// nested is the data that the stack's nested stacks held before it.
	nested nestedData

	// These say that the plan stood on something that turned out otherwise, and must be made again.
	// moved gives the keys that Parameter Store has another value for, and refused why an import was.
	moved   map[string]string
	refused string
}

// prepare makes an operation's change set and gates it. It leaves none if there is nothing to change.
func (d *deployment) prepare(ctx context.Context, o *operation) error {
	if o.Operation == DeleteStack {
		d.prepareDeletion(o)
		return nil
	}
	request, err := d.request(ctx, o.Pass)
	if err != nil {
		return err
	}
	if o.nested, err = d.findNestedData(ctx, o.Pass); err != nil {
		return err
	}
	request.Nested = o.nested.isUpdated()
	o.changeSet, err = stackop.Create(ctx, d.Cloud, changeSetLabel, request)
	if err == nil && request.Nested && o.changeSet.Failed() && !o.changeSet.Empty() {
		// The preview of a nested stack can fail where its update would not (F102).
		request.Nested = false
		if err = d.discard(ctx, o); err == nil {
			o.changeSet, err = stackop.Create(ctx, d.Cloud, changeSetLabel, request)
		}
	}
	isImport := o.Operation == ImportIntoStack
	switch {
	case isImport && errors.Is(err, stack.ErrRejected):
		o.refused = err.Error()
		return nil
	case err != nil:
		return err
	case isImport && o.changeSet.Failed():
		o.refused = o.changeSet.Reason
		return d.discard(ctx, o)
	case o.changeSet.Empty():
		// CloudFormation stores no edit that it counts as none, but the next deploy goes by what is stored.
		if err := d.discard(ctx, o); err != nil || o.isPreview || !o.MustBeStored || !o.ForceChange() {
			return err
		}
		return d.prepare(ctx, o)
	case o.changeSet.Failed():
		return fmt.Errorf("CloudFormation refused the change set of %s: %s", o.Stack.Name, o.WithoutSecretNames("", o.changeSet.Reason))
	}
	o.noteMovedKeys()
	return d.gate(o)
}

func (d *deployment) request(ctx context.Context, pass *passes.Pass) (stack.ChangeSetRequest, error) {
	types := map[Operation]stack.ChangeSetType{CreateStack: stack.Create, UpdateStack: stack.Update, ImportIntoStack: stack.Import}
	request := stack.ChangeSetRequest{
		Stack: pass.Stack.Name, Description: "splitter deploy of " + d.Source, Type: types[pass.Operation],
		Parameters: map[string]string{}, Settings: pass.Settings, Imports: pass.Imports,
	}
	if pass.Purpose != "" {
		request.Description += ": " + pass.Purpose
	}
	request.Settings.Tags = stackconfig.SendableTags(request.Settings.Tags)
	request.Settings.Capabilities = stackconfig.Capabilities(request.Settings.Capabilities, pass.Template)
	if pass.Operation == UpdateStack {
		request.RemoveTags = len(request.Settings.Tags) == 0 && len(stackconfig.SendableTags(pass.Stack.Deployed.Settings.Tags)) > 0
	} else {
		// The alarms may be among what is still to be made, and an import changes no setting (F16).
		request.Settings.Rollback = nil
	}
	if d.world.Ending != nil && request.Settings.Rollback != nil {
		// An alarm that goes off as the environment is taken down, or is gone itself, must not bring it back.
		request.Settings.Rollback = &stack.RollbackTriggers{}
	}
	for _, name := range sortedKeys(pass.Arguments) {
		if sent := pass.Arguments[name]; sent.Keep {
			request.KeepParameters = append(request.KeepParameters, name)
		} else {
			request.Parameters[name] = sent.Text
		}
	}
	t := pass.Template
	if pass.Operation == ImportIntoStack && t.IsTransformed() {
		processed, err := d.Cloud.Template(ctx, pass.Stack.Deployed.ID, stack.Processed)
		if err != nil {
			return request, err
		}
		isImported := func(id string) bool {
			return slices.ContainsFunc(pass.Imports, func(r stack.ResourceImport) bool { return r.LogicalID == id })
		}
		added := t.Root.With("Resources", t.Section("Resources").Filter(func(f cfn.Field) bool { return isImported(f.Key) }))
		if t, err = draft.ForImport(processed, t, t.WithRoot(added)); err != nil {
			return request, err
		}
		t = t.WithRoot(cfn.WithSection(t.Root, "Parameters", pass.Template.Section("Parameters")))
	}
	request.Template = t.PreservedText()
	return request, nil
}

// try asks what a pass would change, and deletes the change set again.
func (d *deployment) try(ctx context.Context, pass *passes.Pass) (*stack.ChangeSet, error) {
	request, err := d.request(ctx, pass)
	if err != nil {
		return nil, err
	}
	cs, err := stackop.Create(ctx, d.Cloud, changeSetLabel, request)
	if err != nil {
		return nil, err
	}
	return cs.ChangeSet, stackop.Discard(ctx, d.Cloud, cs)
}

func (d *deployment) discard(ctx context.Context, o *operation) error {
	cs := o.changeSet
	if o.changeSet = nil; cs == nil {
		return nil
	}
	return stackop.Discard(ctx, d.Cloud, cs)
}

// noteMovedKeys holds what the change set read from Parameter Store against what the plan went by.
func (o *operation) noteMovedKeys() {
	for name, sent := range o.Arguments {
		read := o.changeSet.Parameters[name]
		isKnown := read.Resolved != "" && read.Value != stack.Masked && cfn.IsKnown(cfn.NewString(sent.Seen))
		if isKnown && !cfn.SameMangled(read.Resolved, sent.Seen) {
			if o.moved == nil {
				o.moved = map[string]string{}
			}
			o.moved[sent.Text] = read.Resolved
		}
	}
}
