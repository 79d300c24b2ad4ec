package plan

import (
	"fmt"
	"slices"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
)

// tie is a dependency of one resource on another, by their places in the template.
type tie struct {
	reader, producer int
	kind             tieKind
	why              string
	// yields lets a read point backwards, or a pair part, at the price of weightBackward.
	yields bool
}

type tieKind int

const (
	tieRead       tieKind = iota // the reader is not moved to an earlier stack
	tieOrder                     // DependsOn: better not in an earlier stack
	tieTogether                  // a run does not part the two
	tieUnlinkable                // the value cannot cross stacks
)

// joins reports whether the tie asks for both resources to be in one stack.
func (t tie) joins() bool { return t.kind == tieTogether || t.kind == tieUnlinkable }

// other gives the end of the tie that is not i.
func (t tie) other(i int) int { return t.reader + t.producer - i }

// holds reports whether the tie has its way when its resources are in these layers.
func (t tie) holds(reader, producer, source int) bool {
	if t.joins() {
		return reader == producer
	}
	return reader >= producer || reader == source
}

// findTies lists the dependencies among resources. The index after the last resource is any generated one.
func (m *Monolith) findTies() []tie {
	resources := m.Template.Resources()
	index := make(map[string]int, len(resources))
	for i, r := range resources {
		index[r.ID] = i
	}
	var ties []tie
	for i, r := range resources {
		seen := map[cfn.Reference]bool{}
		generatedFrom := cfn.References(r.Properties().Get("GenerateSecretString"))
		for _, read := range m.reads[r.ID] {
			if seen[read.Reference] {
				continue
			}
			seen[read.Reference] = true
			producer, declared := index[read.Name]
			if !declared {
				producer = len(resources)
			}
			t := tie{reader: i, producer: producer}
			switch why := m.unlinkable[read.Reference]; {
			case why != "":
				t.kind, t.why = tieUnlinkable, fmt.Sprintf("%s reads %s, %s", r.ID, read.Reference, why)
			case declared && guardsDatabase(r, resources[producer]):
				t.kind, t.why = tieTogether, "a secret stays with its database"
			case m.isPlainSetting(read.Reference):
				// It is free text, so only a version that asks for it gets it in a link.
				t.kind, t.why = tieTogether, fmt.Sprintf("%s reads %s, which is free text", r.ID, read.Reference)
			case slices.Contains(generatedFrom, read.Reference):
				// Even an edit to an equal value may generate a new password (F31).
				t.kind, t.why = tieTogether, fmt.Sprintf("%s is generated from %s", r.ID, read.Reference)
			}
			ties = append(ties, t)
		}
		for _, id := range r.Node.Get("DependsOn").Strings() {
			if producer, declared := index[id]; declared {
				ties = append(ties, tie{reader: i, producer: producer, kind: tieOrder})
			}
		}
	}
	return ties
}

// guardsDatabase recognises the references that join a database to the secret it logs in with.
func guardsDatabase(reader, producer cfn.Resource) bool {
	if reader.Type == "AWS::SecretsManager::SecretTargetAttachment" {
		return true
	}
	return producer.Type == "AWS::SecretsManager::Secret" && catalog.DataStore(reader.Type) && reader.Type != producer.Type
}

// tiesInForce leaves out the ties that the deployed stacks break already, so that they draw nothing
// out of its place. current gives the layer of each resource outside the source.
func (m *Monolith) tiesInForce(l *Layout, current map[string]string) []tie {
	if len(current) == 0 {
		return m.ties()
	}
	resources, source := m.Template.Resources(), l.Index(l.SourceLayer())
	layers := slices.Repeat([]int{source}, len(resources)+1)
	for i, r := range resources {
		if layer, outside := current[r.ID]; outside {
			layers[i] = l.Index(layer)
		}
	}
	return slices.DeleteFunc(slices.Clone(m.ties()), func(t tie) bool {
		reader, producer := layers[t.reader], layers[t.producer]
		// A layer that the layout has dropped has no place in the order.
		return reader >= 0 && producer >= 0 && t.kind != tieUnlinkable && !t.holds(reader, producer, source)
	})
}

// yieldingTies are the ties of a later version, in which only a value that cannot cross stacks binds.
func (m *Monolith) yieldingTies() []tie {
	ties := slices.Clone(m.ties())
	for i := range ties {
		ties[i].yields = ties[i].kind != tieUnlinkable
	}
	return ties
}
