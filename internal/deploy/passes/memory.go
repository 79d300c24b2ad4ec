package passes

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"

	"splitter/internal/cfn"
	"splitter/internal/impact"
	"splitter/plan"
)

// Memory is what deploys note in a stack's template. It is stored by the very operation that it
// tells of, so no kill can part the two.
type Memory struct {
	SetAside []SetAside `json:"setAside,omitempty"`
	// Keys are those of the SSM-typed parameters that are held at a plain value for now.
	Keys map[string]string `json:"keys,omitempty"`
}

// SetAside is a resource that has left the stack, and what is to become of it.
type SetAside struct {
	impact.Original
	Fate Fate `json:"fate"`
	// TemplateRetains says that it is kept only so that the next try can take it back: one stack would have retained it too.
	TemplateRetains bool `json:"templateRetains,omitempty"`
	// Needs names what it read or depended on, in any stack. Those are deleted after it.
	Needs []string `json:"needs,omitempty"`
}

// Fate is what the end of a deploy does with a resource that was set aside.
type Fate string

// The fates. The first two are the policies of those names.
const (
	Delete   Fate = "Delete"
	Snapshot Fate = "Snapshot"
	// Keep is for what only splitter retained. It is taken back if a version declares it again.
	Keep Fate = "Keep"
	// Forget is for what the template retained, as one stack would have.
	Forget Fate = "Forget"
)

// maxKept bounds what a stack remembers of resources that were left behind. The oldest go first.
const maxKept = 100

// oldID is the logical id under which the original is imported, in order to be deleted.
func (e SetAside) oldID() string {
	sum := sha256.Sum256([]byte(e.Key()))
	return fmt.Sprintf("%s%s%X", oldPrefix, e.LogicalID[:min(len(e.LogicalID), 120)], sum[:3])
}

// MemoryOf reads a template's memory.
func MemoryOf(t *cfn.Template) Memory {
	var memory Memory
	if data, err := base64.StdEncoding.DecodeString(t.Root.Get("Metadata", plan.MemoryKey).Scalar()); err == nil && len(data) > 0 {
		if json.Unmarshal(data, &memory) != nil {
			return Memory{}
		}
	}
	return memory
}

// withMemory writes it encoded, so that no transform acts on it and no character is lost (F41).
func withMemory(t *cfn.Template, memory Memory) *cfn.Template {
	if len(memory.SetAside)+len(memory.Keys) == 0 {
		return t.WithEntry("Metadata", plan.MemoryKey, nil)
	}
	// Every field can be encoded.
	data, _ := json.Marshal(memory)
	return t.WithEntry("Metadata", plan.MemoryKey, cfn.NewString(base64.StdEncoding.EncodeToString(data)))
}
