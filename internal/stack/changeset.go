package stack

import (
	"strings"
	"time"
)

// MaxInlineTemplate is the most bytes of template that a request can carry (F54).
const MaxInlineTemplate = 51_200

// MaxImports is the most resources that one change set can import (F15).
const MaxImports = 200

// FitDescription cuts a text to the length of a change set's description (F97).
func FitDescription(text string) string {
	const longest, mark = 1024, "..."
	if len(text) <= longest {
		return text
	}
	return strings.ToValidUTF8(text[:longest-len(mark)], "") + mark
}

// ChangeSetType says what a change set does to its stack.
type ChangeSetType string

// The types of change set.
const (
	Create ChangeSetType = "CREATE"
	Update ChangeSetType = "UPDATE"
	Import ChangeSetType = "IMPORT"
)

// ChangeSetRequest asks for a change set.
type ChangeSetRequest struct {
	Stack string
	// Name is also the client token, so a repeated request gives the same change set.
	Name        string
	Description string
	Type        ChangeSetType
	Template    string
	// Parameters get the given values; those in KeepParameters keep their deployed ones.
	Parameters     map[string]string
	KeepParameters []string
	// Empty settings are left out of the request. Termination protection and the policy are never in it.
	Settings Settings
	// RemoveTags makes a request with no tags remove those that the stack has (F47).
	RemoveTags bool
	// Nested asks for the changes inside nested stacks too (F102). An import ignores it, since AWS would refuse (F16).
	Nested  bool
	Imports []ResourceImport
}

// ResourceImport names an existing resource for a stack to adopt.
type ResourceImport struct {
	LogicalID  string     `json:"logicalId"`
	Type       string     `json:"type"`
	Identifier Identifier `json:"identifier"`
}

// Identifier is a primary identifier, its parts in schema order.
type Identifier []IdentifierPart

// IdentifierPart is one key of an identifier.
type IdentifierPart struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

// String is the form that Cloud Control takes.
func (id Identifier) String() string {
	values := make([]string, len(id))
	for i, part := range id {
		values[i] = part.Value
	}
	return strings.Join(values, "|")
}

// ChangeSet is a change set that AWS has finished working out.
type ChangeSet struct {
	ID              string
	Name            string
	Type            ChangeSetType
	StackID         string
	Status          string
	ExecutionStatus string
	Reason          string
	Created         time.Time
	Parameters      map[string]Parameter
	// Changes is the plain view and Valued the view with property values. Neither is complete.
	Changes []Change
	Valued  []Change
}

// Failed reports whether AWS gave up on the change set, for lack of changes or any other reason.
func (c *ChangeSet) Failed() bool { return c.Status == "FAILED" }

// Empty reports whether AWS found nothing to change, which it says by failing.
func (c *ChangeSet) Empty() bool {
	return c.Failed() && (strings.Contains(c.Reason, "didn't contain changes") ||
		strings.Contains(c.Reason, "No updates are to be performed"))
}

// Change is one entry of a change set. Its words are those of the API.
type Change struct {
	Action       string   `json:"action"`
	LogicalID    string   `json:"logicalId"`
	PhysicalID   string   `json:"physicalId,omitempty"`
	Type         string   `json:"type"`
	Replacement  string   `json:"replacement,omitempty"`
	PolicyAction string   `json:"policyAction,omitempty"`
	Scope        []string `json:"scope,omitempty"`
	Details      []Detail `json:"details,omitempty"`
	// Nested are the changes inside a nested stack, in the same view as this entry. NestedKnown says that AWS
	// listed them: without it, an empty list does not mean that nothing changes there.
	Nested      []Change `json:"nested,omitempty"`
	NestedKnown bool     `json:"nestedKnown,omitempty"`
}

// Detail is one cause of a change.
type Detail struct {
	Attribute          string `json:"attribute"`
	Name               string `json:"name,omitempty"`
	Path               string `json:"path,omitempty"`
	RequiresRecreation string `json:"requiresRecreation,omitempty"`
	Evaluation         string `json:"evaluation,omitempty"`
	Source             string `json:"source,omitempty"`
	CausingEntity      string `json:"causingEntity,omitempty"`
	// Before and After can hold a secret, so they are never saved or shown.
	Before string `json:"-"`
	After  string `json:"-"`
}
