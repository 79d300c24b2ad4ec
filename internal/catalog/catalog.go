// Package catalog holds facts about CloudFormation resource types.
//
// Most come from types.tsv, which `go generate` derives from AWS's resource schemas (as shipped
// in cfn-lint) and from @aws-cdk/aws-service-spec. What those sources do not say is kept in small
// tables, one per file.
package catalog

import (
	"slices"
	"strings"
)

//go:generate go run ./gen

// Type is what is known about one resource type. Its slices are shared: do not modify them.
type Type struct {
	Name string
	// Known is false for custom resources, transforms' types and types newer than the catalogue.
	Known      bool
	Importable bool
	// Stateful says that deleting the resource loses data.
	Stateful bool
	// Keys is the primary identifier, in schema order.
	Keys []string
	// RefKeys are the properties that Ref gives, joined by "|"; nil when not known.
	RefKeys []string
	// Property paths, as "A" or "A/B"; "*" stands for the items of a list.
	CreateOnly, ConditionalCreateOnly, WriteOnly, ReadOnly []string
	// Properties are the top-level names that a template may set.
	Properties []string
	Attributes []Attribute
	// NameProperty holds the resource's custom name, if it can have one.
	NameProperty string
	// Updatable says that the type has an update handler: some property is not create-only.
	Updatable bool
}

// Attribute is a value that Fn::GetAtt can read.
type Attribute struct {
	// Name is as written in Fn::GetAtt, such as Endpoint.Port.
	Name string
	Kind AttributeKind
}

// AttributeKind is the shape of an attribute's value.
type AttributeKind int

// The kinds of attribute.
const (
	Text AttributeKind = iota
	Number
	Boolean
	List
)

const (
	customResource = "AWS::CloudFormation::CustomResource"
	nestedStack    = "AWS::CloudFormation::Stack"
)

// Attribute finds an attribute by its Fn::GetAtt name.
func (t Type) Attribute(name string) (Attribute, bool) {
	// ElastiCache's lists have an older spelling, such as ReadEndPoint.Addresses.List.
	if stem, dotted := strings.CutSuffix(name, ".List"); dotted && short(t.Name) == "ElastiCache::ReplicationGroup" {
		name = stem + "List"
	}
	for _, attribute := range t.Attributes {
		if attribute.Name == name {
			return attribute, true
		}
	}
	return Attribute{}, false
}

// Replaces reports whether a change to the property, or below it, may replace the resource.
// That is always so for unknown types and for custom resources, whose provider decides (F33).
func (t Type) Replaces(topLevelProperty string) bool {
	if !t.Updatable || IsCustom(t.Name) {
		return true
	}
	under := func(path string) bool {
		top, _, _ := strings.Cut(path, "/")
		return top == topLevelProperty
	}
	return slices.ContainsFunc(t.CreateOnly, under) || slices.ContainsFunc(t.ConditionalCreateOnly, under)
}

// IsCustom reports whether the type is a custom resource.
func IsCustom(name string) bool {
	return strings.HasPrefix(name, "Custom::") || name == customResource
}

// short drops "AWS::", as the tables of this package do.
func short(name string) string { return strings.TrimPrefix(name, "AWS::") }

// listed reports whether word is one of the space-separated words of a table entry.
func listed(words, word string) bool {
	for candidate := range strings.FieldsSeq(words) {
		if candidate == word {
			return true
		}
	}
	return false
}

// CDKMetadata is the type of the resource in which CDK records its own version and the constructs in use.
const CDKMetadata = "AWS::CDK::Metadata"
