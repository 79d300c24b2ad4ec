package impact

import (
	"cmp"
	"slices"
	"strings"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
	"splitter/internal/stack"
	"splitter/plan"
)

// Original is a resource that has left its stack, or is about to, and goes on existing. It holds what
// it takes to import the resource again, and no secret.
type Original struct {
	Place
	Type       string           `json:"type"`
	PhysicalID string           `json:"physicalId"`
	Identifier stack.Identifier `json:"identifier,omitempty"`
	// Properties is JSON, written out but for NoEcho parameters and what it read in its own stack.
	Properties string `json:"properties,omitempty"`
	// Reads says which resources those were, by logical id. The original itself is among them.
	Reads map[string]Read `json:"reads,omitempty"`
	// Pending says that the deploy which set it aside has not ended.
	Pending bool `json:"pending,omitempty"`
}

// Read is a physical resource, with those of its values that were known, as JSON by attribute.
type Read struct {
	Type       string            `json:"type"`
	PhysicalID string            `json:"physicalId"`
	Values     map[string]string `json:"values,omitempty"`
	// Plain names the attributes that were not known, and are no secret.
	Plain []string `json:"plain,omitempty"`
}

// Value gives Ref, or an attribute, as it was.
func (read Read) Value(attribute string) (*cfn.Node, bool) {
	value := fromJSON(read.Values[attribute])
	return value, value != nil
}

// MayBeSecret reports whether the live value of one of the original's properties could hold a secret.
func (o *Original) MayBeSecret(property *cfn.Node) bool {
	return cfn.CountDynamicReferences(property) > 0 || o.ReadsSecret(property)
}

// ReadsSecret reports whether one of the original's properties reads a NoEcho parameter, or a value that is made from one.
func (o *Original) ReadsSecret(property *cfn.Node) bool {
	return slices.ContainsFunc(cfn.References(property), func(reference cfn.Reference) bool {
		read := o.Reads[reference.Name]
		_, known := read.Values[reference.Attribute]
		return !cfn.IsPseudo(reference.Name) && !known && !slices.Contains(read.Plain, reference.Attribute)
	})
}

// Written gives the properties as a template would have them.
func (o *Original) Written() *cfn.Node { return fromJSON(o.Properties) }

func fromJSON(text string) *cfn.Node {
	document, _ := cfn.ParseDocument(`{"value":` + text + "}")
	if text == "" {
		return nil
	}
	return document.Get("value")
}

// Key tells physical resources apart. A physical id alone does not: two APIs can each have a stage called prod.
func (o *Original) Key() string { return o.Type + " " + o.PhysicalID + " " + o.Identifier.String() }

// MayBe reports whether nothing shows that a resource with that physical id and identifier is another one.
func (o *Original) MayBe(physicalID string, identifier stack.Identifier) bool {
	areComparable := len(o.Identifier) > 1 && identifier != nil
	return o.PhysicalID == physicalID && (!areComparable || cfn.SameMangled(o.Identifier.String(), identifier.String()))
}

// IsDeployedAt reports whether an original is the very resource that a stack has at a place.
func (r *Report) IsDeployedAt(place Place, o *Original) bool {
	physicalID := r.deployedAt(place).physicalID
	written, exists := r.Before.Resource(place)
	if !exists || physicalID != o.PhysicalID {
		return physicalID == o.PhysicalID
	}
	identifier, _ := r.identify(place, written)
	return o.MayBe(physicalID, identifier)
}

func (o *Original) copy() copyOf { return copyOf{o.Place, o.Type, o.PhysicalID} }

// Describe gives a deployed resource as an Original. Its Identifier is nil if it cannot be imported,
// or not until the values in unlearned are known.
func (r *Report) Describe(place Place) (o Original, unlearned []cfn.Reference) {
	written, _ := r.Before.Resource(place)
	o = Original{Place: place, Type: written.Type, Reads: map[string]Read{}}
	if r.IsSecret(place, "") {
		return o, nil
	}
	o.PhysicalID = r.deployedAt(place).physicalID
	m := r.Before.byName[place.Stack]
	properties := m.bare.Simplify(written.Properties())
	if properties != nil {
		o.Properties = properties.JSON()
	}
	reads := append(cfn.References(properties), cfn.Reference{Name: place.LogicalID})
	for _, attribute := range catalog.Lookup(o.Type).Attributes {
		reads = append(reads, cfn.Reference{Name: place.LogicalID, Attribute: attribute.Name})
	}
	for _, read := range reads {
		r.noteRead(&o, read)
	}
	o.Identifier, unlearned = r.identify(place, written)
	return o, unlearned
}

func (r *Report) noteRead(o *Original, reference cfn.Reference) {
	producer := r.deployedAt(Place{o.Stack, reference.Name})
	if producer.physicalID == "" || r.IsSecret(producer.Place, "") {
		return
	}
	read, noted := o.Reads[reference.Name]
	if !noted {
		read = Read{Type: producer.typeName, PhysicalID: producer.physicalID, Values: map[string]string{}}
	}
	if value, known := r.Value(producer.Place, reference.Attribute); known {
		read.Values[reference.Attribute] = value.JSON()
	} else if reference.Name != o.LogicalID && !r.IsSecret(producer.Place, reference.Attribute) {
		read.Plain = with(read.Plain, reference.Attribute)
	}
	o.Reads[reference.Name] = read
}

func (r *Report) identify(place Place, written cfn.Resource) (identifier stack.Identifier, unlearned []cfn.Reference) {
	// Importing these is not safe (F32, F64).
	if stack.IsNested(written.Type) || written.Type == "AWS::SecretsManager::RotationSchedule" {
		return nil, nil
	}
	properties := r.Before.Properties(place)
	if plan.HasResolvedName(written.Type, properties) {
		return nil, nil
	}
	sources, _ := catalog.Identify(written.Type, nil, r.deployedAt(place).physicalID, func(name string) bool {
		return properties.Get(name) != nil
	})
	complete := true
	for _, source := range sources {
		value, expression := cfn.NewString(source.Value), (*cfn.Node)(nil)
		if source.Property != "" {
			value, expression = properties.Get(source.Property), written.Properties().Get(source.Property)
		} else if source.Attribute != "" {
			value = r.readBefore(place, source.Attribute)
			expression = cfn.Reference{Name: place.LogicalID, Attribute: source.Attribute}.Node()
		}
		if !cfn.IsPlainValue(value) {
			complete, unlearned = false, append(unlearned, r.Unlearned(place.Stack, expression)...)
		}
		identifier = append(identifier, stack.IdentifierPart{
			Key: source.Key, Value: catalog.Canonical(written.Type, source.Key, value.Scalar()),
		})
	}
	if !complete {
		return nil, unlearned
	}
	return identifier, nil
}

// Unlearned lists what a deployed expression reads of its own stack's resources, where Value does not
// know it and an output could show it.
func (r *Report) Unlearned(stackName string, expression *cfn.Node) []cfn.Reference {
	m := r.Before.byName[stackName]
	return slices.DeleteFunc(cfn.References(m.eval.Taken(expression)), func(read cfn.Reference) bool {
		place := Place{stackName, read.Name}
		producer, exists := r.Before.Resource(place)
		_, known := r.Value(place, read.Attribute)
		// Only its provider knows whether such an attribute is a list, and an output has to.
		isOfUnknownForm := read.Attribute == cfn.Computed || catalog.IsCustom(producer.Type) && strings.HasSuffix(read.Attribute, "s")
		return !exists || known || isOfUnknownForm || r.IsSecret(place, read.Attribute)
	})
}

// recall adds what an original knew to the known values, where an update cannot have changed it since.
func (r *Report) recall(o *Original) {
	for id, read := range o.Reads {
		for attribute := range read.Values {
			token := r.token(copyOf{Place{o.Stack, id}, read.Type, read.PhysicalID}, attribute).Text
			isDeployed := r.deployedAt(Place{o.Stack, id}).physicalID == read.PhysicalID
			lasts := !isDeployed || !catalog.AttributeMayChange(read.Type, attribute, catalog.Lookup(read.Type).Properties)
			if value, ok := read.Value(attribute); ok && lasts && r.known[token] == nil {
				r.known[token] = value
			}
		}
	}
}

// propertiesOf evaluates an original's properties. Its NoEcho values are taken to be the version's.
func (r *Report) propertiesOf(o *Original) *cfn.Node {
	m := r.After.byName[o.Stack]
	if m == nil {
		m = r.After.members[0]
	}
	env := m.Environment(r.question.Caller)
	env.Zones, env.Decide = zones, r.decider(m)
	env.Import = func(name string) (string, error) { return r.After.read(m, offer{export, name}), nil }
	env.Resolve = func(id, attribute string) (*cfn.Node, error) {
		read := o.Reads[id]
		if value, known := read.Value(attribute); known {
			return value, nil
		}
		return r.valueOf(copyOf{Place{o.Stack, id}, read.Type, read.PhysicalID}, attribute), nil
	}
	// Without its resources, the template takes no condition of theirs for one of the original's.
	eval := cfn.NewEvaluator(m.Template.WithRoot(m.Template.Root.Without("Resources")), env)
	return o.Written().MapChildren(func(property *cfn.Node) *cfn.Node {
		if value, err := eval.Eval(property); err == nil && value != nil {
			return value
		}
		return cfn.Unknown(property.Canonical())
	})
}

// originalFor finds the latest original that could be the version's resource with no more than an update.
// change is what would happen otherwise.
func (r *Report) originalFor(change Change) *Original {
	found, isGoingBack := r.question.Found[change.Place]
	var misfit *Original
	for i := range slices.Backward(r.question.Originals) {
		switch o := &r.question.Originals[i]; {
		case o.LogicalID != change.LogicalID || o.Type != change.Type || o.Identifier == nil || r.IsDeployedAt(change.Place, o):
		case isGoingBack && o.PhysicalID == found:
			// Two APIs can each have a stage of that name, so one that fits goes before a later one that does not.
			if len(r.Misfits(o, change.Place)) == 0 {
				return o
			}
			misfit = cmp.Or(misfit, o)
		case !isGoingBack && len(r.Misfits(o, change.Place)) == 0 && !mayHoldAnotherSecret(o, change):
			return o
		}
	}
	return misfit
}

// Misfits names the properties for which an original would surely have to be replaced, to be the version's resource at a place.
func (r *Report) Misfits(o *Original, place Place) []string {
	had, wanted := r.propertiesOf(o), r.After.Properties(place)
	return slices.DeleteFunc(differingKeys(had, wanted), func(name string) bool {
		from, to := had.Get(name), wanted.Get(name)
		return OfProperty(o.Type, name, from, to, r.After.Attribute(place, "UpdatePolicy")) == Update || !surelyDiffers(from, to)
	})
}

// mayHoldAnotherSecret recognises an original that was made from a NoEcho value which no update can change. Nothing
// shows which value that was. Data is worth the guess that it is the version's, unless that very value is changing.
func mayHoldAnotherSecret(o *Original, change Change) bool {
	return slices.ContainsFunc(o.Written().Entries(), func(f cfn.Field) bool {
		isWorthAGuess := catalog.HoldsData(o.Type) && !slices.Contains(change.Causes, f.Key)
		return catalog.Lookup(o.Type).Replaces(f.Key) && o.ReadsSecret(f.Value) && !isWorthAGuess
	})
}
