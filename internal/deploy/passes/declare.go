package passes

import (
	"slices"
	"strings"

	"splitter/internal/cfn"
	"splitter/internal/stack"
	"splitter/plan"
	"splitter/runbook"
)

// A parameter, condition or mapping can mean one thing to what is held and another to what goes
// ahead. The deployed meaning then keeps the name, since a NoEcho value can be kept under no other,
// and the wanted one goes by an alias until the stack's last pass.

// names is a set of parameters, conditions and mappings, each by its section.
type names map[name]bool

type name struct{ section, key string }

func namesOf(needs cfn.Needs) names {
	all := names{}
	for section, keys := range needs.BySection() {
		for key := range keys {
			all[name{section, key}] = true
		}
	}
	return all
}

// declare puts the entries together with all that they need.
func (c *composer) declare() *cfn.Template {
	kept := c.keptForGoingBack()
	if !c.interim && len(kept) == 0 && len(c.next.Resources()) > 0 {
		return c.withArguments(c.next)
	}
	c.interim = true
	c.dropDanglingNames()
	held, aliases := c.chooseAliases(kept)

	base := c.next
	if c.s.Wanted == nil {
		base = c.old
	}
	sections := c.declarations(held, aliases)
	root := base.Root.Without("Rules", "Globals", "Outputs")
	for _, e := range c.entries {
		if e.from == fromWanted {
			e.node = c.renamed(e.node, aliases)
		}
		if e.section == "Globals" {
			root = root.With(e.section, e.node)
		} else {
			sections[e.section] = append(sections[e.section], cfn.Pair(e.key, e.node))
		}
	}
	if len(sections["Resources"]) == 0 {
		sections["Resources"] = []cfn.Field{cfn.Pair(runbook.Placeholder, runbook.PlaceholderResource())}
	}
	// A macro may stand among the resources.
	for _, f := range c.next.Section("Resources").Entries() {
		if strings.HasPrefix(f.Key, "Fn::") {
			sections["Resources"] = append(sections["Resources"], f)
		}
	}
	for _, section := range []string{"Parameters", "Mappings", "Conditions", "Resources", "Outputs"} {
		root = cfn.WithSection(root, section, cfn.NewMap(sections[section]...))
	}
	return c.withRecord(base.WithRoot(c.withTransforms(root)))
}

// withTransforms adds the transforms that only the held text needs.
func (c *composer) withTransforms(root *cfn.Node) *cfn.Node {
	transforms := c.next.Transforms()
	for _, transform := range c.old.Transforms() {
		if len(c.pass.Held) > 0 && c.s.Wanted != nil && !slices.Contains(transforms, transform) {
			transforms = append(transforms, transform)
			root = root.With("Transform", cfn.NewStrings(transforms...))
		}
	}
	return root
}

// withRecord gives each held resource its deployed record.
func (c *composer) withRecord(t *cfn.Template) *cfn.Template {
	wanted, _ := plan.RecordOf(c.next)
	record := plan.NewRecord()
	record.Targets = wanted.Targets
	for _, r := range t.Resources() {
		retained := slices.Contains(wanted.Retained, r.ID)
		record.DependsOn[r.ID], record.Own[r.ID] = wanted.DependsOn[r.ID], wanted.Own[r.ID]
		if c.pass.Held[r.ID] {
			record.DependsOn[r.ID], record.Own[r.ID], retained = c.dependsOn[r.ID], c.s.record.Own[r.ID], c.isRetainedByUs(c.s, r.ID)
		}
		if retained {
			record.Retained = append(record.Retained, r.ID)
		}
	}
	return plan.WithRecord(t, record)
}

// keptForGoingBack names the deployed parameters that could not be given their values again, and that
// this pass would lose. Once nothing can fail but a cleanup, they go.
func (c *composer) keptForGoingBack() names {
	kept := names{}
	for _, p := range c.old.Parameters() {
		switch {
		case !c.losesUnreadable(c.s, p.Name):
		case c.isFinal() || c.world.Undone != nil:
			c.pass.Irreversible = true
		default:
			kept[name{"Parameters", p.Name}] = true
		}
	}
	return kept
}

// losesUnreadable reports whether the version ends a deployed value that cannot be read back.
func (p *Plan) losesUnreadable(s *work, parameter string) bool {
	has := s.Deployed.Parameters[parameter].Value
	isUnreadable := has == stack.Masked || s.Deployed.Hidden[parameter] != "" || strings.Contains(has, "?")
	return isUnreadable && (s.Wanted == nil || !p.hasValue(s, parameter, parameter))
}

// dropDanglingNames deals with text that names a resource which this template lacks. Only a branch
// that is not taken, or a resource that does not exist, can do that.
func (c *composer) dropDanglingNames() {
	for again := true; again; {
		again = false
		declared := map[string]bool{}
		for _, e := range c.entries {
			declared[e.key] = declared[e.key] || e.section == "Resources"
		}
		isMissing := func(id string) bool { return !declared[id] && (c.old.Has(id) || c.next.Has(id)) }
		c.entries = slices.DeleteFunc(c.entries, func(e *entry) bool {
			if !slices.ContainsFunc(cfn.Names(e.node), isMissing) {
				return false
			}
			eval := c.Impact.After.Evaluator(c.s.Name)
			if e.from == fromDeployed {
				eval = c.Impact.Before.Evaluator(c.s.Name)
			}
			e.node = plan.WithoutDependencies(eval.Taken(e.node), isMissing)
			absent := eval.IsFalse(e.node.Get("Condition").Scalar())
			again = again || absent
			return absent
		})
	}
}

// chooseAliases gives the names that keep their deployed meaning, and an alias for each of them whose wanted one differs.
func (c *composer) chooseAliases(kept names) (held names, aliases map[name]string) {
	for {
		held, aliases = namesOf(c.old.Needs(c.nodesFrom(fromDeployed)...)), map[name]string{}
		for n := range kept {
			held[n] = true
		}
		for n := range held {
			if c.next.Root.Get(n.section, n.key) != nil && !c.meansTheSame(n) {
				aliases[n] = c.aliasFor(n, held)
			}
		}
		// What is the same on both sides keeps its text too, and with it the deployed meanings.
		moved := false
		for _, e := range c.entries {
			if e.from == fromEither && len(aliases) > 0 && usesAny(namesOf(c.next.Needs(e.node)), aliases) {
				e.from, moved = fromDeployed, true
			}
		}
		if !moved {
			return held, aliases
		}
	}
}

func usesAny(used names, aliases map[name]string) bool {
	for n := range aliases {
		if used[n] {
			return true
		}
	}
	return false
}

func (c *composer) nodesFrom(origins ...origin) []*cfn.Node {
	var nodes []*cfn.Node
	for _, e := range c.entries {
		if slices.Contains(origins, e.from) {
			nodes = append(nodes, e.node)
		}
	}
	return nodes
}

func (c *composer) meansTheSame(n name) bool {
	switch n.section {
	case "Mappings":
		return c.old.Root.Get(n.section, n.key).EqualMangled(c.next.Root.Get(n.section, n.key))
	case "Conditions":
		was, _ := c.Impact.Before.Evaluator(c.s.Name).Condition(n.key)
		next, _ := c.Impact.After.Evaluator(c.s.Name).Condition(n.key)
		return was.Equal(next)
	}
	was, _ := c.old.Parameter(n.key)
	next, _ := c.next.Parameter(n.key)
	return was.IsList() == next.IsList() && c.hasValue(c.s, n.key, n.key)
}

// aliasFor takes the first alias that is free, or that an earlier pass gave the very same value.
func (c *composer) aliasFor(n name, held names) string {
	alias := nextPrefix + n.key
	isTaken := func() bool {
		serves := n.section == "Parameters" && c.hasValue(c.s, alias, n.key)
		return c.next.Root.Get(n.section, alias) != nil || held[name{n.section, alias}] && !serves
	}
	for isTaken() {
		alias = nextPrefix + alias
	}
	return alias
}

// declarations gives the parameters, conditions and mappings of both origins, by section.
func (c *composer) declarations(held names, aliases map[name]string) map[string][]cfn.Field {
	sections := map[string][]cfn.Field{}
	users := c.nodesFrom(fromWanted, fromEither)
	// The user's own all stay, since a transform may use them where no reference shows it.
	for _, f := range c.next.Section("Conditions").Entries() {
		if !strings.HasPrefix(f.Key, plan.Reserved) {
			users = append(users, cfn.NewMap(cfn.Pair("Condition", cfn.NewString(f.Key))))
		}
	}
	wanted := namesOf(c.next.Needs(users...))
	for _, section := range []string{"Parameters", "Mappings", "Conditions"} {
		for _, f := range c.old.Section(section).Entries() {
			if !held[name{section, f.Key}] {
				continue
			}
			declaration := withCharactersOf(c.next.Root.Get(section, f.Key), f.Value)
			if section == "Parameters" {
				declaration = c.keepParameter(c.pass, c.s, f.Key)
			}
			sections[section] = append(sections[section], cfn.Pair(f.Key, declaration))
		}
		for _, f := range c.next.Section(section).Entries() {
			n := name{section, f.Key}
			key, aliased := aliases[n]
			if !aliased {
				key = f.Key
			}
			isUnusedOwn := !wanted[n] && strings.HasPrefix(f.Key, plan.Reserved)
			if held[name{section, key}] || isUnusedOwn {
				continue
			}
			declaration := c.renamed(f.Value, aliases)
			if section == "Parameters" {
				declaration = c.giveParameter(c.pass, c.s, f.Key, key)
			}
			sections[section] = append(sections[section], cfn.Pair(key, declaration))
		}
	}
	return sections
}

// renamed gives wanted text with the aliases in it.
func (c *composer) renamed(n *cfn.Node, aliases map[name]string) *cfn.Node {
	if len(aliases) == 0 {
		return n
	}
	aliased := func(section string, key *cfn.Node) *cfn.Node {
		value := key
		if section == "Mappings" {
			value, _ = c.Impact.After.Evaluator(c.s.Name).Eval(key)
		}
		if alias, ok := aliases[name{section, value.Scalar()}]; ok {
			return cfn.NewString(alias)
		}
		return key
	}
	var rename func(n *cfn.Node, inCondition bool) *cfn.Node
	rename = func(n *cfn.Node, inCondition bool) *cfn.Node {
		function, argument := n.Call()
		if section := map[string]string{"Fn::If": "Conditions", "Fn::FindInMap": "Mappings"}[function]; section != "" &&
			argument.Index(0) != nil {
			n = n.With(function, cfn.NewList(append([]*cfn.Node{aliased(section, argument.Index(0))}, argument.Items[1:]...)...))
		}
		if condition := n.Get("Condition"); inCondition && condition.IsScalar() {
			n = n.With("Condition", aliased("Conditions", condition))
		}
		isLogic := function == "Fn::And" || function == "Fn::Or" || function == "Fn::Not" || inCondition && n.Is(cfn.List)
		return n.MapChildren(func(child *cfn.Node) *cfn.Node { return rename(child, isLogic) })
	}
	return cfn.Rewrite(rename(n, true), func(read cfn.Reference) *cfn.Node {
		if alias, ok := aliases[name{"Parameters", read.Name}]; ok {
			return cfn.Reference{Name: alias}.Node()
		}
		return nil
	})
}

// withArguments gives every parameter of a wanted template its value.
func (c *composer) withArguments(t *cfn.Template) *cfn.Template {
	for _, p := range t.Parameters() {
		declaration := c.giveParameter(c.pass, c.s, p.Name, p.Name)
		c.interim = c.interim || declaration != p.Node && ReadsLink(p)
		t = t.WithEntry("Parameters", p.Name, declaration)
	}
	return t
}
