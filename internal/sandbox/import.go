package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
	"splitter/internal/stack"
)

// adoption is one entry of an import that passed its checks.
type adoption struct {
	*definition
	identifier stack.Identifier
}

// offenders refuses with the names that fit, if there are any.
func offenders(format string, names []string, offends func(string) bool) error {
	guilty := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !offends(name) })
	if len(guilty) == 0 {
		return nil
	}
	return invalid(format, strings.Join(slices.Compact(guilty), ", "))
}

// workOutImport refuses at once what F16 lists, and gives as a reason what F17 lists.
func (r *Region) workOutImport(set *changeSet, req request, expected *forecast) (reason string, err error) {
	st, target := set.stack, set.target
	if err := r.checkImportEntries(st, target, req.Imports); err != nil {
		return "", err
	}
	if err := r.checkNothingElseChanges(st, target, req, expected); err != nil {
		return "", err
	}
	for _, entry := range req.Imports {
		identifier, err := identifierOf(entry)
		if err != nil {
			return "", err
		}
		target.imports = append(target.imports, adoption{target.definitions[entry.LogicalID], identifier})
	}
	slices.SortFunc(target.imports, func(a, b adoption) int { return a.rank - b.rank })
	values := r.previewScope(st, target, nil)
	for _, a := range target.imports {
		if err := a.checkAgainstTemplate(values); err != nil {
			return "", err
		}
	}
	found, err := r.locate(target.imports)
	if err != nil {
		return err.Error(), nil //nolint:nilerr // the call is accepted, and the change set fails
	}
	for _, a := range target.imports {
		set.changes = append(set.changes, change{
			action: "Import", logicalID: a.id, physicalID: found[a.id].identity.ImportedID, typ: a.typ,
		})
	}
	return "", nil
}

func (r *Region) checkImportEntries(st *liveStack, target *deployment, entries []requestedImport) error {
	var ids, types, added []string
	listed := map[string]string{}
	for _, entry := range entries {
		ids, types, listed[entry.LogicalID] = append(ids, entry.LogicalID), append(types, entry.Type), entry.Type
	}
	for _, resource := range target.template.Section("Resources").Entries() {
		counts := target.definitions[resource.Key] != nil ||
			(r.unknowns.ImportRefusesFalseCondition && !st.deployed.mentions(resource.Key))
		if counts && st.members[resource.Key] == nil {
			added = append(added, resource.Key)
		}
	}
	switch {
	case len(entries) == 0:
		return invalid("Must Provide at least one resource to import")
	case len(listed) < len(entries):
		return invalid("ResourceToImport lists a logical resource id more than once.")
	case len(added) == 0:
		return invalid("The template should contain at least one new resource to import.")
	case r.unknowns.ImportRefusesTransform && target.transformed():
		return invalid("Templates with a Transform are not supported for changeSet type: IMPORT")
	}
	return cmp.Or(
		offenders("ResourceTypes [%s] are not supported for Import", types, func(typ string) bool {
			return !catalog.Lookup(typ).Importable
		}),
		offenders("The logical resource ids [%s] provided in ResourceToImport do not exist in the template.", ids,
			func(id string) bool { return target.definitions[id] == nil }),
		offenders("Resources [%s] passed in ResourceToImport are already in a stack and cannot be imported.", ids,
			func(id string) bool { return st.members[id] != nil }),
		offenders("Resources [%s] is missing from ResourceToImport list", added, func(id string) bool { return listed[id] == "" }),
		offenders("The resource types of [%s] in ResourceToImport do not match the template.", ids,
			func(id string) bool { return target.definitions[id] != nil && target.definitions[id].typ != listed[id] }),
		offenders("The following resources to import [%s] must have DeletionPolicy attribute specified in the template.", ids,
			func(id string) bool {
				return target.definitions[id] != nil && target.definitions[id].policies[deletionPolicy] == ""
			}))
}

func (d *deployment) mentions(logicalID string) bool {
	return d.template != nil && d.template.Has(logicalID)
}

// checkNothingElseChanges is textual and strict (F19, F20).
func (r *Region) checkNothingElseChanges(st *liveStack, target *deployment, req request, expected *forecast) error {
	before, after := st.deployed.settings, target.settings
	tagsLeftOut := r.unknowns.ImportNeedsTagsResent && req.Settings.Tags == nil && len(before.Tags) > 0
	differs := map[string]bool{
		"Outputs":          expected.outputs,
		"RoleArn":          before.RoleARN != after.RoleARN,
		"Tags":             tagsLeftOut || !maps.Equal(before.Tags, after.Tags),
		"NotificationARNs": !slices.Equal(before.NotificationARNs, after.NotificationARNs),
	}
	revalued := map[string]bool{}
	for _, c := range expected.changes {
		revalued[c.logicalID] = slices.ContainsFunc(c.valued, func(d detail) bool { return d.path != "" })
	}
	return cmp.Or(
		offenders("You have modified resources [%s] in your template that are not being imported. "+
			"Update, create or delete operations cannot be executed during import operations.",
			slices.Sorted(maps.Keys(st.members)), func(id string) bool {
				def := target.definitions[id]
				return def == nil || revalued[id] || !st.members[id].node.Equal(def.node)
			}),
		offenders("As part of the import operation, you cannot modify or add [%s]",
			slices.Sorted(maps.Keys(differs)), func(part string) bool { return differs[part] }))
}

// identifierOf wants every key of the primary identifier, and no other (F25).
func identifierOf(entry requestedImport) (stack.Identifier, error) {
	keys := catalog.Lookup(entry.Type).Keys
	var identifier stack.Identifier
	for _, key := range keys {
		if value := entry.Identifier[key]; value != "" {
			identifier = append(identifier, stack.IdentifierPart{Key: key, Value: value})
		}
	}
	if len(identifier) != len(keys) || len(entry.Identifier) != len(keys) {
		return nil, invalid("Invalid resource identifier for resource type %s. Expected [%s]", entry.Type, strings.Join(keys, ", "))
	}
	return identifier, nil
}

// checkAgainstTemplate refuses a name that contradicts the identifier, and read-only properties (F28).
func (a adoption) checkAgainstTemplate(values *scope) error {
	facts := catalog.Lookup(a.typ)
	properties, err := values.properties(a.definition)
	if err != nil {
		return values.refusal(err, "Resources")
	}
	for _, part := range a.identifier {
		name := properties.Get(part.Key)
		if part.Key == facts.NameProperty && name != nil && cfn.IsKnown(name) && !strings.EqualFold(name.Scalar(), part.Value) {
			return invalid("The Identifier [%s] for resource %s does not match the identifier value for the resource in the template",
				part.Key, a.id)
		}
	}
	return offenders("Resource "+a.id+" sets read-only properties [%s]", keysOf(properties), func(name string) bool {
		return slices.Contains(facts.ReadOnly, name) && !slices.Contains(facts.Properties, name)
	})
}

// locate reports one failure only, and checks that all exist before it checks who owns any (F17).
func (r *Region) locate(imports []adoption) (map[string]*resource, error) {
	found, claimed := map[string]*resource{}, map[*resource]bool{}
	for _, a := range imports {
		if found[a.id] = r.identified[identifierKey(a.typ, a.identifier.String())]; found[a.id] == nil {
			return nil, &failure{a.id, notFound(a.typ, a.identifier.String())}
		}
	}
	for _, a := range imports {
		switch res := found[a.id]; {
		case res.owner != nil:
			return nil, &failure{a.id, fmt.Sprintf("%s already exists in stack %s", a.identifier, res.owner.id)}
		case claimed[res]:
			return nil, &failure{a.id, fmt.Sprintf("%s is listed for import more than once", a.identifier)}
		case res.child != nil && res.child.status == "IMPORT_COMPLETE":
			return nil, &failure{a.id, fmt.Sprintf("Stack %s is not in an importable status", res.child.id)}
		default:
			claimed[res] = true
		}
	}
	return found, nil
}

func notFound(typ, identifier string) string {
	return fmt.Sprintf("Resource of type '%s' with identifier '%s' was not found.", typ, identifier)
}

// applyImports adopts the resources without comparing them with the template (F15), then runs their handlers (F21).
func (op *operation) applyImports() error {
	r := op.region
	found, err := r.locate(op.target.imports)
	if err != nil {
		return err
	}
	var definitions []*definition
	for _, def := range op.target.order {
		if old := op.stack.members[def.id]; old != nil {
			op.setMember(&member{def, old.resource, old.status, old.updated, old.properties, old.applied})
		} else {
			definitions = append(definitions, def)
		}
	}
	values := r.liveScope(op.stack, op.target)
	if err := op.eachResource(definitions, func(def *definition) error { return op.adopt(def, found[def.id], values) }); err != nil {
		return err
	}
	maps.Copy(values.imported, op.stack.imported)
	op.stack.imported = values.imported
	return nil
}

func (op *operation) adopt(def *definition, res *resource, values *scope) error {
	r := op.region
	op.record(def.id, "IMPORT_IN_PROGRESS", "Resource import started.")
	properties, evalErr := values.properties(def)
	applied, resolveErr := r.resolveDynamic(properties)
	if err := errors.Join(evalErr, resolveErr); err != nil {
		return err
	}
	r.claim(res, op.stack, def.id)
	m := &member{def, res, "UPDATE_COMPLETE", r.now, properties, applied}
	op.setMember(m)
	op.undo = append(op.undo, func() {
		if r.unknowns.ImportRollbackDeletes {
			op.dispose(m, m.deletionPolicy())
			return
		}
		op.recordOf(m, "IMPORT_ROLLBACK_COMPLETE", "")
		r.release(res)
	})
	op.recordOf(m, "IMPORT_COMPLETE", "Resource import completed.")
	op.recordOf(m, "UPDATE_IN_PROGRESS", "Apply stack-level tags to imported resource if applicable.")
	r.runImportHandler(res, applied)
	op.recordOf(m, m.status, "")
	return nil
}
