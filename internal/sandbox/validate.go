package sandbox

import (
	"slices"
	"strings"

	"splitter/internal/cfn"
	"splitter/internal/sandbox/wire"
)

// The quotas of F54 that bear on a template.
const (
	maxResources         = 500
	maxSectionEntries    = 200
	maxDynamicReferences = 60
)

const noResources = "At least one Resources member must be defined."

var logicalIDPattern = lazyPattern(`^[a-zA-Z0-9]{1,255}$`)

func malformed(format string, args ...any) error {
	return invalid("Template format error: "+format, args...)
}

// unparsed words the parser's complaint, in AWS's own words where those are known (F10).
func unparsed(text string, cause error) error {
	if root, err := cfn.ParseDocument(text); err == nil && len(root.Get("Resources").Entries()) == 0 {
		return malformed(noResources)
	}
	return malformed("%v", cause)
}

func unresolved(names []string, section string) error {
	slices.Sort(names)
	list := strings.Join(slices.Compact(names), ", ")
	if section == "Outputs" {
		return invalid("Unresolved resource dependencies [%s] in the Outputs block of the template", list)
	}
	return malformed("Unresolved resource dependencies [%s] in the %s block of the template", list, section)
}

// checkFormat makes the checks that need no parameter values (F10, F54).
func (r *Region) checkFormat(template *cfn.Template) error {
	if len(template.Section("Resources").Entries()) == 0 {
		return malformed(noResources)
	}
	sections := []string{
		"AWSTemplateFormatVersion", "Description", "Metadata", "Parameters", "Rules",
		"Mappings", "Conditions", "Transform", "Resources", "Outputs", "Hooks",
	}
	for _, section := range template.Root.Entries() {
		if !slices.Contains(sections, section.Key) {
			return invalid("Invalid template property or properties [%s]", section.Key)
		}
		if err := r.checkSection(template, section.Key); err != nil {
			return err
		}
	}
	for _, function := range []string{"Fn::ToJsonString", "Fn::Length"} {
		if cfn.Uses(template.Section("Resources"), function) {
			return invalid("Template Error: Encountered unsupported function: %s", function)
		}
	}
	dynamic := 0
	for _, resource := range template.Section("Resources").Entries() {
		if err := checkResource(template, resource.Key, resource.Value); err != nil {
			return err
		}
		dynamic += cfn.CountDynamicReferences(resource.Value)
	}
	if dynamic > maxDynamicReferences {
		return malformed("Number of dynamic references, %d, is greater than maximum allowed, %d", dynamic, maxDynamicReferences)
	}
	return nil
}

func (r *Region) checkSection(template *cfn.Template, name string) error {
	limits := map[string]int{
		"Resources":  r.sandbox.options.Limits.Resources,
		"Parameters": maxSectionEntries, "Outputs": maxSectionEntries, "Mappings": maxSectionEntries,
	}
	entries, limit := template.Section(name).Entries(), limits[name]
	if limit > 0 && len(entries) > limit {
		return malformed("Number of %s, %d, is greater than maximum allowed, %d", strings.ToLower(name), len(entries), limit)
	}
	var dangling []string
	for _, entry := range entries {
		if limit > 0 && name != "Mappings" && !logicalIDPattern().MatchString(entry.Key) {
			return malformed("%s name %s is non alphanumeric.", strings.TrimSuffix(name, "s"), entry.Key)
		}
		if name == "Resources" || name == "Outputs" || name == "Conditions" || name == "Rules" {
			dangling = append(dangling, undeclared(template, entry.Value)...)
		}
	}
	if len(dangling) > 0 {
		return unresolved(dangling, name)
	}
	return nil
}

func undeclared(template *cfn.Template, entry *cfn.Node) (names []string) {
	for _, ref := range cfn.References(entry) {
		isNoParameter := ref.Attribute != "" || template.Root.Get("Parameters", ref.Name) == nil
		if !cfn.IsPseudo(ref.Name) && !template.Has(ref.Name) && isNoParameter {
			names = append(names, ref.Name)
		}
	}
	return names
}

func checkResource(template *cfn.Template, id string, resource *cfn.Node) error {
	attributes := []string{
		"Type", "Properties", "DependsOn", "Condition", "Metadata", "Version", "Description",
		"CreationPolicy", "UpdatePolicy", deletionPolicy, updateReplacePolicy,
	}
	for _, attribute := range resource.Entries() {
		if !slices.Contains(attributes, attribute.Key) {
			return invalid("Invalid template resource property '%s'", attribute.Key)
		}
	}
	switch typ := resource.Get("Type").Scalar(); {
	case typ == "":
		return malformed("[/Resources/%s] Every Resources object must contain a Type member.", id)
	case strings.HasPrefix(typ, "AWS::Serverless::"):
		return malformed("Unrecognized resource types: [%s]", typ)
	case template.Section("Parameters").Get(id) != nil:
		return invalid("Template error: all parameter and resource names must be unique: %s", id)
	}
	return nil
}

func checkRules(template *cfn.Template, values *scope) error {
	for _, rule := range template.Section("Rules").Entries() {
		if condition := rule.Value.Get("RuleCondition"); condition != nil && !values.gives(condition, "true") {
			continue
		}
		for _, assertion := range rule.Value.Get("Assertions").Elements() {
			if values.gives(assertion.Get("Assert"), "false") {
				return invalid("Parameter validation failed: assertion of rule %s failed. %s",
					rule.Key, assertion.Get("AssertDescription").Scalar())
			}
		}
	}
	return nil
}

// define finds the resources that exist, and orders them.
func (d *deployment) define(values *scope) error {
	d.definitions = map[string]*definition{}
	resources := d.template.Section("Resources").Entries()
	for _, resource := range resources {
		exists, err := values.exists(resource.Value)
		if err != nil {
			return malformed("%v", err)
		}
		if exists {
			def := &definition{id: resource.Key, typ: resource.Value.Get("Type").Scalar(), node: resource.Value}
			d.definitions[def.id] = def
			if err := readPolicies(def, values); err != nil {
				return err
			}
		}
	}
	for _, resource := range resources {
		if err := d.place(d.definitions[resource.Key], values, nil); err != nil {
			return err
		}
	}
	return nil
}

// place appends a resource to the order, after all that it needs once conditions are resolved.
func (d *deployment) place(def *definition, values *scope, waiting []string) error {
	if def == nil || def.rank > 0 {
		return nil
	}
	if at := slices.Index(waiting, def.id); at >= 0 {
		return invalid("Circular dependency between resources: [%s]", strings.Join(waiting[at:], ", "))
	}
	needs := def.node.Get("DependsOn").Strings()
	if absent := slices.DeleteFunc(slices.Clone(needs), func(id string) bool { return d.definitions[id] != nil }); len(absent) > 0 {
		return unresolved(absent, "Resources")
	}
	for _, ref := range cfn.References(values.Taken(def.written())) {
		needs = append(needs, ref.Name)
	}
	for _, id := range needs {
		if err := d.place(d.definitions[id], values, append(waiting, def.id)); err != nil {
			return err
		}
	}
	d.order = append(d.order, def)
	def.rank = len(d.order)
	return nil
}

// checkTypesKept is what makes a tombstone work (F62).
func checkTypesKept(st *liveStack, d *deployment) error {
	var changed []string
	for _, def := range d.order {
		if m := st.members[def.id]; m != nil && m.typ != def.typ {
			changed = append(changed, def.id)
		}
	}
	if len(changed) > 0 {
		return invalid("Update of resource type is not permitted. The new template modifies resource type of the following resources: [%s]",
			strings.Join(changed, ", "))
	}
	return nil
}

// iamCapability is the capability that the template's IAM resources need, if any (F24).
func iamCapability(template *cfn.Template) string {
	needed := ""
	for _, resource := range template.Section("Resources").Entries() {
		typ := resource.Value.Get("Type").Scalar()
		kind, isIAM := strings.CutPrefix(typ, "AWS::IAM::")
		switch {
		case !isIAM:
		case slices.Contains([]string{"Role", "User", "Group", "InstanceProfile", "ManagedPolicy"}, kind):
			if resource.Value.Get("Properties").Get(kind+"Name") != nil {
				return "CAPABILITY_NAMED_IAM"
			}
			needed = "CAPABILITY_IAM"
		case kind == "AccessKey" || kind == "UserToGroupAddition" || strings.HasSuffix(kind, "Policy"):
			needed = "CAPABILITY_IAM"
		}
	}
	return needed
}

func (d *deployment) checkCapabilities(req request) error {
	var lacking []string
	granted := d.settings.Capabilities
	if needed := iamCapability(d.template); needed != "" &&
		!slices.Contains(granted, needed) && !slices.Contains(granted, "CAPABILITY_NAMED_IAM") {
		lacking = append(lacking, needed)
	}
	if req.direct && d.transformed() && !slices.Contains(granted, "CAPABILITY_AUTO_EXPAND") {
		lacking = append(lacking, "CAPABILITY_AUTO_EXPAND")
	}
	if len(lacking) > 0 && !req.trusted {
		return wire.Refuse("InsufficientCapabilitiesException", "Requires capabilities : [%s]", strings.Join(lacking, ", "))
	}
	d.settings.Capabilities = slices.Concat(granted, lacking)
	return nil
}
