package passes

import (
	"strings"

	"splitter/internal/impact"
	"splitter/internal/stack"
)

// Found is an environment as a deploy found it, which is what it goes back to.
type Found struct {
	stacks map[string]*Wanted
	// places gives the physical id of each stack's resources.
	places map[impact.Place]string
	// resources holds all that existed, in a stack or set aside.
	resources map[typedID]bool
	// pending holds, by key, the originals that an earlier deploy had set aside. They stay as they are.
	pending map[string]bool
}

// typedID is a physical id with its type, since a function and its table may have one name.
type typedID struct{ typeName, physicalID string }

// Found notes the stacks as they are now.
func (w *World) Found() *Found {
	found := &Found{
		stacks: map[string]*Wanted{}, places: map[impact.Place]string{}, resources: map[typedID]bool{}, pending: map[string]bool{},
	}
	for _, s := range w.Stacks {
		if s.Deployed == nil {
			continue
		}
		described := s.Deployed.Described()
		wanted := &Wanted{Template: withCharactersOfTemplate(s.wantedTemplate(), s.Deployed.Template), Settings: s.Deployed.Settings, Arguments: map[string]Argument{}}
		for name, has := range s.Deployed.Parameters {
			argument := Argument{Text: has.Value, Seen: described.Values[name]}
			if has.Value == stack.Masked {
				argument.Text = ""
			} else if _, resolved := described.Values[name]; !resolved {
				argument.Seen = w.Store[has.Value]
			}
			wanted.Arguments[name] = argument
		}
		found.stacks[s.Name] = wanted
		for _, r := range s.Deployed.Resources {
			found.resources[typedID{r.Type, r.PhysicalID}], found.places[s.at(r.LogicalID)] = true, r.PhysicalID
		}
		for _, entry := range MemoryOf(s.Deployed.Template).SetAside {
			found.resources[typedID{entry.Type, entry.PhysicalID}], found.pending[entry.Key()] = true, entry.Pending
		}
	}
	return found
}

// GoBackTo makes what was found the version that is wanted.
func (w *World) GoBackTo(found *Found) {
	w.Undone = found
	for _, s := range w.Stacks {
		s.Wanted, s.Differs = found.stacks[s.Name], false
	}
}

// WasMade reports whether the deploy that is being undone made a resource, or a nested store with that path.
func (w *World) WasMade(s *Stack, id string) bool {
	if strings.Contains(id, "/") {
		return w.Undone != nil && s.FoundNested != nil && !s.FoundNested[id]
	}
	if w.Undone == nil || s.physicalID(id) == "" {
		return false
	}
	return !w.Undone.resources[typedID{s.Deployed.Resources[id].Type, s.physicalID(id)}]
}
