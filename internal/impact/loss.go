package impact

import (
	"fmt"
	"slices"
	"strings"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
	"splitter/plan"
)

// Loss is a resource whose data a version would destroy or turn away from, or might.
type Loss struct {
	Change
	// Successor is the new and empty store that takes the place of a retained one.
	Successor Place
}

func (l Loss) String() string {
	return fmt.Sprintf("%s (%s) in %s holds data and %s", l.LogicalID, l.Type, l.Stack, l.fate())
}

func (l Loss) fate() string {
	because := ""
	if len(l.Causes) > 0 {
		because = ", because of the change to " + strings.Join(l.Causes, ", ")
	}
	switch {
	case l.Successor != Place{}:
		return "would be left behind, with the new and empty " + l.Successor.LogicalID + " in its place"
	case l.Action == Remove:
		return "would be deleted"
	case l.MayVanish:
		return "may be deleted, since its condition depends on a value that was not given"
	case l.InPlace:
		return "would get a new password" + because
	case l.TakesBack != nil:
		return "would be replaced by the earlier " + l.TakesBack.PhysicalID + because
	case l.Action == Replace:
		return "would be replaced by an empty one" + because
	}
	return "may be replaced by an empty one" + because
}

// Loses reports whether a change destroys data, or may. Going back to an original whose deploy never
// ended does not, since the copy that gives way to it is kept.
func (c Change) Loses() bool {
	switch {
	case !catalog.HoldsData(c.Type):
		return false
	case c.Action == Remove:
		return !c.Retained
	case c.TakesBack != nil:
		return c.Action != Create && !c.TakesBack.Pending
	}
	return c.Action == Replace || c.Action == MayReplace || c.MayVanish
}

// Losses lists the changes that lose data, and the retained stores that are replaced in all but name.
func (r *Report) Losses() []Loss {
	var losses []Loss
	for _, change := range r.Changes {
		if change.Loses() {
			losses = append(losses, Loss{Change: change})
		} else if change.Action == Remove && catalog.DataStore(catalog.DeployedType(change.Type)) {
			if successor, found := r.successor(change); found {
				losses = append(losses, Loss{Change: change, Successor: successor})
			}
		}
	}
	return losses
}

// successor finds the new store that stands for a removed one, as a changed logical id makes it:
// one that is just like it, or one that is read by its readers or by new ones of their types.
func (r *Report) successor(old Change) (Place, bool) {
	oldReaders := r.Before.readersOf(old.Place)
	for _, next := range r.Changes {
		if next.Action != Create || !AreKindredStores(old.Type, next.Type) {
			continue
		}
		newReaders := r.After.readersOf(next.Place)
		followed := slices.ContainsFunc(newReaders, func(reader Place) bool {
			return slices.ContainsFunc(oldReaders, func(was Place) bool { return r.isOrSucceeds(reader, was) })
		})
		readsAlike := len(oldReaders) == 0 || len(newReaders) > 0
		isTwin := readsAlike && next.Type == old.Type && r.areAlike(old.Place, next.Place)
		if followed || isTwin {
			return next.Place, true
		}
	}
	return Place{}, false
}

// AreKindredStores reports whether two types are data stores of one service, as a table and a global table are.
func AreKindredStores(a, b string) bool {
	a, b = catalog.DeployedType(a), catalog.DeployedType(b)
	service := func(typeName string) string { return typeName[:strings.LastIndex(typeName, "::")] }
	return catalog.DataStore(a) && catalog.DataStore(b) && service(a) == service(b)
}

func (r *Report) isOrSucceeds(reader, was Place) bool {
	made, gone := r.Change(reader), r.Change(was)
	succeeds := made.Action == Create && gone.Action == Remove && made.Type == gone.Type
	return reader == was || succeeds
}

// areAlike reports whether two resources differ in no more than their names, and what else is renamed with them.
func (r *Report) areAlike(old, next Place) bool {
	change, after := r.Compare(old, next), r.After.Properties(next)
	return !slices.ContainsFunc(change.Properties, func(name string) bool {
		return name != catalog.Lookup(change.Type).NameProperty && name != "Tags" && !cfn.Mentions(after.Get(name), surelyNew, perhapsNew)
	})
}

// readersOf lists what reads a resource, in its own stack or through a link. An output goes by "Outputs." and its name.
func (s *Side) readersOf(producer Place) []Place {
	if s.readers == nil {
		s.readers = map[Place][]Place{}
		note := func(reader Place, entry *cfn.Node) {
			for _, need := range s.Needs(reader.Stack, entry.Without("DependsOn")) {
				s.readers[s.Producer(need)] = append(s.readers[s.Producer(need)], reader)
			}
		}
		for _, m := range s.members {
			for _, resource := range m.Template.Resources() {
				if !plan.IsLink(resource.ID) {
					note(Place{m.Name, resource.ID}, resource.Node)
				}
			}
			for _, f := range m.Template.Section("Outputs").Entries() {
				note(Place{m.Name, "Outputs." + f.Key}, f.Value)
			}
		}
	}
	return s.readers[producer]
}

// Producer gives the resource behind a link, and any other place as it is.
func (s *Side) Producer(place Place) Place {
	if link, _ := s.Resource(place); plan.IsLink(link.ID) {
		place.LogicalID = plan.LinkProducer(link)
	}
	return place
}
