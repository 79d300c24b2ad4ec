package passes

import (
	"splitter/internal/cfn"
	"splitter/internal/stack"
	"splitter/runbook"
)

// unread is the value of a parameter that only a branch which is not taken reads. It has the form of
// an empty link, so that it can be taken apart like one.
const unread = cfn.Padding

// keepParameter declares a deployed parameter with the value that it has. An SSM-typed one would be
// read anew (F44), so if its key has moved on, it is made plain.
func (p *Plan) keepParameter(pass *Pass, s *work, name string) *cfn.Node {
	declared, _ := s.Deployed.Template.Parameter(name)
	has := Argument{Text: s.Deployed.Parameters[name].Value, Seen: s.before.Values[name]}
	if has.Text == stack.Masked {
		has.Text = ""
	}
	if _, resolved := s.before.Values[name]; !resolved {
		has.Seen = p.world.Store[has.Text]
	}
	if p.hasMoved(declared, has) {
		pass.Arguments[name] = Sent{Argument: Argument{Text: has.Seen, Seen: has.Seen}}
		return plain(declared)
	}
	pass.Arguments[name] = Sent{Argument: has, Keep: true}
	return declared.Node
}

// giveParameter declares a wanted parameter, under its own name or an alias.
func (p *Plan) giveParameter(pass *Pass, s *work, name, as string) *cfn.Node {
	declared, _ := s.Wanted.Template.Parameter(name)
	argument := p.world.argument(s.Stack, name)
	if ReadsLink(declared) {
		stored, exists := p.world.Store[declared.Default]
		if argument = (Argument{Text: declared.Default, Seen: stored}); !exists {
			argument.Seen = unread
		}
	}
	if p.hasMoved(declared, argument) {
		pass.Arguments[as] = Sent{Argument: Argument{Text: argument.Seen, Seen: argument.Seen}}
		return plain(declared)
	}
	was, had := s.deployedTemplate().Parameter(as)
	// Keeping is exact where sending is not: for a hidden value, and for one that came back with characters lost.
	isAsDeployed := had && was.IsStored() == declared.IsStored() && p.hasValue(s, as, name)
	keyIsAsDeployed := !declared.IsStored() || argument.Text == "" || had && s.Deployed.Parameters[as].Value == argument.Text
	pass.Arguments[as] = Sent{Argument: argument, Keep: isAsDeployed && keyIsAsDeployed && !argument.Given && !ReadsLink(declared)}
	return declared.Node
}

func plain(p cfn.Parameter) *cfn.Node {
	holder := cfn.New(cfn.NewMap(cfn.Pair("Parameters", cfn.NewMap(cfn.Pair(p.Name, p.Node)))), cfn.JSON)
	return holder.Plain(p.Name).Root.Get("Parameters", p.Name)
}

// heldKeys gives the key of each SSM-typed parameter that a template has made plain. A link's key still names its producer.
func (p *Plan) heldKeys(s *work, t *cfn.Template) map[string]string {
	keys := map[string]string{}
	for _, parameter := range t.Parameters() {
		wanted, _ := s.wantedTemplate().Parameter(parameter.Name)
		switch key := s.before.Keys[parameter.Name]; {
		case parameter.IsStored() || parameter.NoEcho:
		case wanted.IsStored() && !isLinkRead(parameter.Name):
			keys[parameter.Name] = s.Wanted.Arguments[parameter.Name].Text
		case key != "":
			keys[parameter.Name] = key
		case s.memory.Keys[parameter.Name] != "" && runbook.IsMidDeploy(t):
			keys[parameter.Name] = s.memory.Keys[parameter.Name]
		}
	}
	return keys
}
