package deploy

import (
	"context"

	"splitter/internal/cfn"
	"splitter/internal/deploy/passes"
	"splitter/plan"
)

// Termination protection is no part of a change set, so it takes calls of its own.

func (d *deployment) inLayer(s *passes.Stack, t *cfn.Template) plan.Stack {
	return plan.Stack{Name: s.Name, Layer: d.layers[s.Name], Template: t}
}

// ownsProtection reports whether a deployed stack's protection, if it is on, is splitter's. What an app asks for is its owners'.
func (d *deployment) ownsProtection(s *passes.Stack) bool {
	isAskedFor := s.Name == d.Source && d.isProtectedByToolchain()
	return !isAskedFor && d.inLayer(s, s.Deployed.Template).OwnsProtection()
}

// isOursToProtect reports whether a stack is to have protection that splitter sets, and so may lift again.
func (d *deployment) isOursToProtect(s *passes.Stack) bool {
	wanted := d.inLayer(s, s.Wanted.Template)
	switch {
	case s.Name == d.Source && d.isProtectedByToolchain():
		return false
	case s.Deployed == nil:
		return wanted.NeedsProtection() || d.inheritsProtection() || d.isProtectedByToolchain()
	case s.Deployed.Settings.TerminationProtection:
		return d.ownsProtection(s)
	}
	getsData := plan.HoldsDataStore(wanted.Template) && !plan.HoldsDataStore(s.Deployed.Template)
	isStillDue := wanted.NeedsProtection() && d.ownsProtection(s)
	return getsData || d.isProtectedByToolchain() || isStillDue
}

// inheritsProtection reports whether new stacks are protected because the source's owners have protected that.
func (d *deployment) inheritsProtection() bool {
	source := d.world.Stack(d.Source)
	return source.Deployed != nil && source.Deployed.Settings.TerminationProtection && !d.ownsProtection(source)
}

func (d *deployment) noteProtection(s *passes.Stack) {
	if d.isOursToProtect(s) {
		s.Wanted.Template = d.inLayer(s, s.Wanted.Template).WithOwnProtection()
	}
}

// protect goes by what is deployed, so that a deploy which was cut short just after an operation still does it.
func (d *deployment) protect(ctx context.Context) error {
	for _, s := range d.world.Stacks {
		if s.Deployed == nil || s.Wanted == nil || s.Deployed.Settings.TerminationProtection {
			continue
		}
		deployed := d.inLayer(s, s.Deployed.Template)
		inherits := s.Deployed.Status == "CREATE_COMPLETE" && d.inheritsProtection()
		isOursToSet := deployed.OwnsProtection() && (deployed.NeedsProtection() || inherits)
		if isOursToSet || d.isProtectedByToolchain() {
			if err := d.Cloud.SetTerminationProtection(ctx, s.Deployed.ID, true); err != nil {
				return err
			}
			s.Deployed.Settings.TerminationProtection = true
			d.Note(Phase, "%s: termination protection turned on", s.Name)
		}
	}
	return nil
}

// keepProtectionNote is for a pass after which the stack may no longer show whose protection it has, as when its data stores have gone.
func (d *deployment) keepProtectionNote(pass *passes.Pass) {
	s := pass.Stack
	isProtected := s.Deployed != nil && s.Deployed.Settings.TerminationProtection
	if isProtected && pass.Operation == UpdateStack && d.ownsProtection(s) {
		pass.Template = d.inLayer(s, pass.Template).WithOwnProtection()
	}
}
