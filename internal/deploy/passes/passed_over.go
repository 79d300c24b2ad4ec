package passes

import (
	"slices"

	"splitter/internal/catalog"
	"splitter/internal/impact"
)

// PassedOver is a store that was left behind, and in whose place the version makes another.
type PassedOver struct {
	impact.Original
	// Successor is the new one's logical id. If HoldsItsName is set, it cannot be created.
	Successor    string
	HoldsItsName bool
	// Misfits are the properties for which the original cannot be taken back.
	Misfits []string
}

// PassedOver lists the stores whose names the version needs, and those that only splitter retained
// and that the version declares again in a form which they cannot take.
func (p *Plan) PassedOver() []PassedOver {
	var kept []SetAside
	for _, s := range p.each() {
		for _, entry := range s.memory.SetAside {
			if entry.Fate == Keep && catalog.HoldsData(entry.Type) && !p.world.Unusable[entry.Key()] && p.world.Undone == nil {
				kept = append(kept, entry)
			}
		}
	}
	var stores []PassedOver
	for _, entry := range kept {
		for _, change := range p.Impact.Changes {
			if change.Action != impact.Create || change.TakesBack != nil || change.Type != entry.Type {
				continue
			}
			name := p.Impact.Name(change.Place)
			holdsItsName := name != nil && name.String() == entry.Identifier.String()
			misfits := p.Impact.Misfits(&entry.Original, change.Place)
			// Another name asks for another store.
			isRenamed := slices.Contains(misfits, catalog.Lookup(entry.Type).NameProperty)
			if isOwedBack := change.LogicalID == entry.LogicalID && !entry.TemplateRetains && !isRenamed; isOwedBack || holdsItsName {
				stores = append(stores, PassedOver{entry.Original, change.LogicalID, holdsItsName, misfits})
			}
		}
	}
	return stores
}
